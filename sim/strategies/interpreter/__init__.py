"""Runs a function's syntax tree for many deals at once, so that it may loop over cards.

A branch or a loop only masks the deals that it leaves out, so paths do not multiply. Whatever
cannot be done exactly as Python does it raises `NotBranchFree`.
"""
