import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import seglab
from seglab.wording import LANGUAGES, Message, entries, shown_in

SOURCE = Path(seglab.__file__).parent
TOPICS = sorted(path.stem for path in (SOURCE / "wording").glob("*.toml"))
WORDING = {f"{topic}.{name}": texts for topic in TOPICS for name, texts in entries(topic).items()}
NODES = [
    (path.relative_to(SOURCE), node)
    for path in sorted(SOURCE.rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]
KEY = re.compile(rf"(?:{'|'.join(TOPICS)})\.\w+")
FILE_NAME = re.compile(r".*\.(?:py|css|csv|html|js|json|jsonl|png|svg|toml|txt|xlsx|ipynb)")
# Big5 has these as rare characters of their own, so encoding does not give them away.
SIMPLIFIED_IN_BIG5 = set(
    "于么与优体价佣儿党况几凭厂叶听吨圣坏宁并异怀怜惊愿扰挂据极机构柜气洁网复触离种确筑胜荐蜡虫适万丰"
)


def fields_of(template):
    return {re.match(r"\w*", field)[0] for _, field, _, _ in Formatter().parse(template) if field}


def literal(node):
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def is_simplified(character):
    if not "\u3400" <= character <= "\u9fff":
        return False
    return character in SIMPLIFIED_IN_BIG5 or not character.encode("cp950", "ignore")


def test_both_languages_have_every_key():
    assert [key for key, texts in WORDING.items() if sorted(texts) != sorted(LANGUAGES)] == []
    assert [key for key, texts in WORDING.items() if not all(texts.values())] == []


def test_both_languages_have_the_same_fields():
    assert [
        key for key, texts in WORDING.items() if fields_of(texts["en"]) != fields_of(texts["zh-TW"])
    ] == []


def test_every_key_in_the_source_exists():
    stems = {node.values[0] for _, node in NODES if isinstance(node, ast.JoinedStr) and node.values}

    def exists(node):
        if node in stems or node.value.endswith("_"):  # such as f"run.verdict_{verdict}"
            return any(key.startswith(node.value) for key in WORDING)
        return node.value in WORDING or FILE_NAME.fullmatch(node.value)

    keys = [(path, node) for path, node in NODES if KEY.fullmatch(literal(node))]
    assert len(keys) > 50
    assert [(str(path), node.value) for path, node in keys if not exists(node)] == []


def test_every_message_is_given_its_fields():
    short = []
    for path, node in NODES:
        called = isinstance(node, ast.Call) and node.args and getattr(node.func, "id", None)
        if called in ("Message", "SeglabError", "say") and literal(node.args[0]) in WORDING:
            key, given = literal(node.args[0]), {keyword.arg for keyword in node.keywords}
            if None not in given and fields_of(WORDING[key]["en"]) - given:
                short.append((str(path), key))
    assert short == []


def test_the_chinese_is_traditional():
    assert [*filter(is_simplified, "內存與内存，網路与网络")] == [*"内与网络"]
    found = {key: [*filter(is_simplified, texts["zh-TW"])] for key, texts in WORDING.items()}
    assert {key: characters for key, characters in found.items() if characters} == {}


@pytest.mark.parametrize(
    ("rows", "lang", "text"), [(1, "en", "1 row"), (0, "en", "0 rows"), (1200, "zh-TW", "1,200 列")]
)
def test_a_count_has_its_noun(rows, lang, text):
    assert Message("common.rows", rows=rows).text(lang) == text


def test_a_nested_message_follows_the_language_and_a_users_braces_stay():
    message = Message("common.time_left", stage="{0}", time=Message("common.seconds", count=3))
    assert message.text("zh-TW") == "{0} · 還要 3 秒"


@pytest.mark.parametrize("interface", ["command", "panel"])
def test_no_remedy_is_in_pythons_spelling_outside_python(interface):
    only_in_python = ("vocab.", "tags.")
    spelled = []
    for key, texts in WORDING.items():
        message = Message(key, **dict.fromkeys(fields_of(texts["en"]), 1))
        with shown_in(interface):
            said = " ".join(map(message.text, LANGUAGES))
        if re.search(r"[a-z]=(?!=)|load_dictionary", said) and not key.startswith(only_in_python):
            spelled.append(key)
    assert spelled == []
