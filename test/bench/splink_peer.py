"""Splink on DuckDB over the workload: prints the seconds to train, score and cluster, and the pairwise F1.

Usage: splink_peer.py FILE.csv
No labels are used for training. The F1 is the best of three thresholds, which favours Splink.
"""

import logging
import sys
import time

import pandas as pd
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

BLOCKS = [("tax_id",), ("email",), ("phone",), ("dob", "last_name"), ("dob", "first_name"), ("street", "zip")]


def trained_linker(records: pd.DataFrame) -> Linker:
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=[
            cl.NameComparison("first_name"),
            cl.NameComparison("last_name"),
            cl.ExactMatch("dob"),
            cl.ExactMatch("tax_id"),
            cl.LevenshteinAtThresholds("email", 1),
            cl.LevenshteinAtThresholds("phone", 1),
            cl.LevenshteinAtThresholds("street", 1),
            cl.ExactMatch("zip").configure(term_frequency_adjustments=True),
        ],
        retain_matching_columns=False,
        blocking_rules_to_generate_predictions=[block_on(*columns) for columns in BLOCKS],
    )
    linker = Linker(records, settings, DuckDBAPI())
    linker.training.estimate_probability_two_random_records_match([block_on("tax_id", "phone")], recall=0.3)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=1)
    for column in ("tax_id", "phone"):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(column))
    return linker


def pair_count(*labels: pd.Series) -> int:
    """The pairs of records that agree on all of the labels."""
    sizes = pd.DataFrame({i: label.to_numpy() for i, label in enumerate(labels)}).value_counts()
    return int((sizes * (sizes - 1) // 2).sum())


def main(path: str) -> None:
    logging.disable(logging.WARNING)
    records = pd.read_csv(path, dtype=str).astype(object)
    records = records.where(records.notna(), None)
    truth = records.pop("person")
    records["unique_id"] = range(len(records))

    start = time.perf_counter()
    linker = trained_linker(records)
    scored = linker.inference.predict(threshold_match_probability=0.5)
    scoring = time.perf_counter() - start

    results = []
    for threshold in (0.5, 0.9, 0.99):
        start = time.perf_counter()
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(scored, threshold)
        seconds = scoring + time.perf_counter() - start
        found = clusters.as_pandas_dataframe().sort_values("unique_id")["cluster_id"]
        results.append((2 * pair_count(found, truth) / (pair_count(found) + pair_count(truth)), seconds))
    f1, seconds = max(results)
    print(f"{seconds:.3f} {f1:.6f}")


if __name__ == "__main__":
    main(sys.argv[1])
