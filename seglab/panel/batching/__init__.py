"""The Batching page: `strategy_step` sets a run up, `page` runs it, and the tabs take it apart."""

from seglab.panel.batching.page import BatchingPage

__all__ = ["BatchingPage"]
