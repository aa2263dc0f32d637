"""A model's recall and speed beside TF-IDF and a plain network, on AMI, Map Task and GAP.

usage: python -m benchmarks.style_recall [CORPUS ...] [--model DIR]

It runs the data folder's response benchmark.
"""

from benchmarks.style_unseen import run_tool

if __name__ == "__main__":
    run_tool(
        "response_benchmark.py",
        __doc__,
        ["ami", "maptask", "gap"],
        lambda folder, has_split: ["--corpus", folder, "--split", "test" if has_split else "all"],
    )
