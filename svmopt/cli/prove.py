"""`svmopt prove` and `svmopt verify`."""

import copy
import dataclasses
import math
import os
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import typer

import svmopt as so
from svmopt.cli.data_options import DataOptions
from svmopt.cli.errors import UsageError
from svmopt.cli.options import AsJson, DataPath, check_output, positive, refuse, takes_options
from svmopt.cli.output import print_facts, print_json
from svmopt.cli.problem_options import Coef0, Cost, Gamma, ProblemOptions
from svmopt.cli.progress import stages, working
from svmopt.cli.term_options import Delta, L1Ratio, Radius, Tau
from svmopt.io.data.data_file import DataFile
from svmopt.problems import as_given, with_lost_digits
from svmopt.results.proof import EXACT, ROLES, decimal

ProofPath = Annotated[Path, typer.Argument(metavar="PROOF", help="A proof from svmopt prove.")]
ProofOutput = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="Save the proof here.")
]
Bundle = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="Write the data, the proof and check.py, which needs no svmopt."
    ),
]
Width = Annotated[
    float,
    typer.Option(callback=positive, help="The interval's relative width, unless it is exact."),
]
Exact = Annotated[
    bool,
    typer.Option("--exact", help="Read decimals as they are written, and not as nearest doubles."),
]


def _decimal(text: str) -> Decimal:
    with suppress(ValueError, ArithmeticError):
        if 0 <= float(text) < math.inf:
            return Decimal(text)
    raise typer.BadParameter(f"{text!r} is not a finite number of at least 0.")


def _as_typed(option: Any) -> Any:
    """An option that takes a float, changed to keep every digit."""
    info = copy.copy(get_args(option)[1])
    info.parser, info.metavar, info.min = _decimal, "<float>", None
    return Annotated[Decimal | None, info]


@dataclasses.dataclass(frozen=True)
class OptionsAsTyped(ProblemOptions):
    gamma: _as_typed(Gamma) = None  # type: ignore[valid-type]
    coef0: _as_typed(Coef0) = None  # type: ignore[valid-type]
    cost: _as_typed(Cost) = None  # type: ignore[valid-type]
    delta: _as_typed(Delta) = None  # type: ignore[valid-type]
    tau: _as_typed(Tau) = None  # type: ignore[valid-type]
    l1_ratio: _as_typed(L1Ratio) = None  # type: ignore[valid-type]
    radius: _as_typed(Radius) = None  # type: ignore[valid-type]

    def as_written(self) -> Self:
        """A term holds only doubles, so what it would round is refused."""
        refuse({"--fair": self.fair}, "cannot go with --exact, as its means are in doubles")
        numbers = [self.delta, self.tau, self.l1_ratio, self.radius]
        numbers += [
            Decimal(t.rpartition("=")[2]) for t in (*(self.lower or ()), *(self.upper or ()))
        ]
        for number in numbers:
            if number is not None and number != float(number):
                raise UsageError(
                    f"With --exact, a loss, a penalty or a bound needs a number that a double "
                    f"holds, such as 0.25, and {number} is not one."
                )
        return self

    def in_doubles(self) -> Self:
        doubles = {name: float(x) for name, x in vars(self).items() if isinstance(x, Decimal)}
        return dataclasses.replace(self, **doubles)  # type: ignore[arg-type]


@takes_options
def prove(
    data: DataPath,
    options: OptionsAsTyped,
    reading: DataOptions,
    exact: Exact = False,
    width: Width = 1e-12,
    output: ProofOutput = None,
    bundle: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Find the optimum exactly, or in a rigorous interval."""
    check_output(output, data)
    if bundle is not None:
        _check_bundle(bundle, data, output)
    options = options.as_written() if exact else options.in_doubles()
    rows = _of_two_classes(reading.read(data, exact=exact, fair=options.fair))
    constraints = options.constraints_on(rows)
    terms = (*constraints.bounds, *constraints.fairness(rows.X))
    problem = with_lost_digits(options.problem(rows.X, rows.labels, terms), rows.lost)
    with constraints.explaining_conflicts(options.radius), stages() as callback:
        proof = so.prove(problem, width=width, callback=callback)
    if output is not None:
        so.save(proof, output)
    if bundle is not None:
        with working("Writing"):
            so.bundle(proof, problem, bundle)
    entries, zeros = constraints.entries(proof.prices), None
    if options.needs_features and proof.w is not None:
        zeros = constraints.zeros([k for k, weight in enumerate(proof.w) if not weight], None)
    if as_json:
        more = {"constraints": entries, "zeros": zeros} if entries or zeros else {}
        print_json(_report(proof, "proved") | more)
    else:
        terms_said = constraints.facts(entries) | constraints.zero_facts(zeros)
        written = {"saved": output, "bundle": bundle}
        print_facts({"status": "proved", **proof._facts(), **terms_said, **written})


@takes_options
def verify(
    proof_path: ProofPath,
    data: DataPath,
    reading: DataOptions,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """Check a proof against its data again, and solve nothing."""
    from svmopt.certificate.verification import check_proof

    with working("Reading"):
        proof = so.load(proof_path)
        if not isinstance(proof, so.Proof):
            raise so.FormatError(f"{proof_path} is a model, not a proof. Use `svmopt audit`.")
    rows = _of_two_classes(
        reading.read_for(None, data, exact=exact or proof.data_hash.startswith(EXACT))
    )
    # The simplest problem validates the rows, and turns the labels into ±1.
    simplest = so.HardMargin(rows.X, rows.y, kernel=proof.statement.kernel)
    given = as_given(with_lost_digits(simplest, rows.lost))
    if rows.lost and not proof.data_hash.startswith(EXACT):
        raise so.InvalidProof(
            "The proof is about doubles, and not these decimals. Leave out --exact."
        )
    with stages() as callback:
        check_proof(proof, proof.statement, given.X, given.y, callback)
    if as_json:
        print_json(_report(proof, "verified"))
    else:
        print_facts({"status": "verified", **proof._facts()})


def _check_bundle(folder: Path, data: Path, output: Path | None) -> None:
    """Find out now, and not after the work, whether --bundle can be used."""
    from svmopt.io.bundles.writing import FIRST_BYTES, require_room

    if folder == Path("-"):
        raise UsageError("--bundle needs a folder, because stdout carries the report.")
    taken = {os.path.realpath(folder / name) for name in ("", *FIRST_BYTES)}
    for path in filter(None, (data, output)):
        if os.path.realpath(path) in taken:
            raise UsageError(f"--bundle would overwrite {path}. Choose another name.")
    require_room(folder)


def _of_two_classes(rows: DataFile) -> DataFile:
    if (count := len(set(rows.labels.tolist()))) > 2:
        raise so.InvalidProblem(
            f"A proof is about two classes, but the data has {count}. Put the rows of two of them "
            "in a file of their own."
        )
    return rows


def _report(proof: so.Proof, status: str) -> dict[str, object]:
    return {
        "status": status,
        "problem": str(proof.statement),
        "exact": proof.exact,
        # As text, since a double could fall on the wrong side of the optimum.
        "lower": str(decimal(proof.lower, 30, ROUND_FLOOR)),
        "upper": str(decimal(proof.upper, 30, ROUND_CEILING)),
        "rows": len(proof.dual),
        "support": sum(map(bool, proof.dual)),
        "roles": proof.roles and {role: proof.roles.count(role) for role in ROLES},
        "data_hash": proof.data_hash,
    }
