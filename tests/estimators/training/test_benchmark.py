import bz2

from sklearn.datasets import dump_svmlight_file

from benchmarks import workflow
from tests.estimators.training.samples import clouds


def test_the_workflow_benchmark_runs(tmp_path):
    for name in ("tiny", "tiny.t"):
        with bz2.open(tmp_path / f"{name}.bz2", "wb") as file:
            dump_svmlight_file(*clouds(2, rows=30, apart=5), file, zero_based=False)
    row = workflow.row(tmp_path, "tiny", "--scale --tune -C 4 --folds 2", "", runs=1)
    assert row[2] == row[4] == "100.000%"
