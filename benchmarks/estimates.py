"""A user's model on a CUDA GPU: each estimate beside the measured time.

    python benchmarks/estimates.py [ROWS]

The model has MiniLM's sizes, random weights and fused attention, for which no time is published.
It needs no network. On the stub the measured times mean nothing.
"""

import sys

import pandas as pd
import torch
import transformers as hub

import seglab
from seglab.probes.context import RunContext
from seglab.text.rows import Rows

CONFIG = hub.BertConfig(
    vocab_size=1000,
    hidden_size=384,
    num_hidden_layers=6,
    num_attention_heads=12,
    intermediate_size=1536,
)


def encoder(dtype, texts):
    """Its texts are tokenized beforehand, since the estimate leaves that out."""
    network = hub.AutoModel.from_config(CONFIG, dtype=dtype).eval().cuda()
    known = {text: torch.tensor([1 + ord(each) % 999 for each in text]) for text in texts}

    @torch.inference_mode()
    def encode(batch):
        ids = torch.nn.utils.rnn.pad_sequence([known[each] for each in batch], True).cuda()
        return network(ids, attention_mask=ids > 0)[0][:, 0].cpu()

    return seglab.Model(encode)


def main(rows):
    if not torch.cuda.is_available():
        return "This needs a CUDA GPU. `seglab doctor` says why there is none."
    df = pd.DataFrame({"text": list(Rows.of(seglab.sample()["text"]).sentences)[:rows]})
    card, caveats = RunContext.on("cuda").probe.card, {}
    print(f"{card.name}, {len(df)} sentences")
    print("| Type | Batch size | Measured | Estimate | Limit | In its range |")
    for dtype in torch.float32, torch.float16:
        model = encoder(dtype, df.text)
        for size in 1, 16, 128:
            estimate = seglab.simulate(df, model=model, batch_size=size, card=card).estimate
            run = seglab.run(df, model=model, batch_size=size, check_rows=0, device="cuda")
            if run.failure or not estimate:
                print(f"| {dtype} | {size} | Out of memory |")
                continue
            low, high = estimate.range
            caveats |= dict.fromkeys(each.text("en") for each in estimate.caveats)
            print(
                f"| {dtype} | {size} | {run.seconds:.3f} s | {estimate.message.text('en')} | "
                f"{estimate.limit} | {'yes' if low <= run.seconds <= high else 'no'} |"
            )
    print(*caveats, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 256))
