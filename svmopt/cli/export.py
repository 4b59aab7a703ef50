"""`svmopt export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from svmopt.cli.errors import UsageError
from svmopt.cli.options import AsJson, ModelPath, check_output
from svmopt.cli.output import print_facts, print_json
from svmopt.cli.progress import working
from svmopt.cli.saved_models import open_model
from svmopt.errors import InvalidProblem
from svmopt.io.exports.export_c import prefix_of
from svmopt.io.exports.export_libsvm import NAMES, RANGE
from svmopt.io.exports.exporting import files_of, format_of, write_all


class Format(StrEnum):
    LIBSVM = "libsvm"
    ONNX = "onnx"
    C = "c"


Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="Write the exported model here.")
]
FormatOption = Annotated[
    Format | None,
    typer.Option(help="By default, FILE's ending tells: .libsvm or .model, .onnx, .c."),
]


def export(
    model: ModelPath, output: Output, format: FormatOption = None, as_json: AsJson = False
) -> None:
    """Write a model for LIBSVM, for ONNX, or as one C file.

    A LIBSVM file holds neither scaling nor names, so those go beside it, in FILE.range and
    FILE.names.json.
    """
    try:
        chosen = format_of(output, format and format.value)
    except InvalidProblem as error:
        raise UsageError(str(error).replace("give the format", "give --format")) from None
    check_output(output, model)
    saved = open_model(model)
    with working("Exporting"):
        files = files_of(saved, output, chosen)
        for path in files:
            check_output(path, model)
        write_all(files)
    if as_json:
        print_json({"format": chosen, "files": [str(path) for path in files]})
        return
    scaling, names = (Path(f"{output}{ending}") for ending in (RANGE, NAMES))
    print_facts(
        {
            "format": chosen,
            "saved": f"{output} ({len(files[output]):,} bytes)",
            "scaling": f"{scaling} (rows go through svm-scale -r first)"
            if scaling in files
            else None,
            "names": names if names in files else None,
            "call": f"{prefix_of(output.stem)}_predict" if chosen == "c" else None,
        }
    )
