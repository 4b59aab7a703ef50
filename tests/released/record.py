"""Record what the installed svmopt computes, prints and stores.

    python -m tests.released.record tests/released/COMMIT

Run it once for a release, and never again for that folder: the files stand for what users hold.
"""

import json
import pickle
import sys
from importlib import import_module
from pathlib import Path

import svmopt as so
from docs.site.returned import returned_classes
from tests.released import cases

MODULES = ["svmopt", "svmopt.losses", "svmopt.plot", "svmopt.testing", "svmopt.theory"]


def answer(solution):
    certificate = solution.certificate
    return {
        "status": solution.status,
        "objective": solution.objective,
        "bounds": [certificate.lower, certificate.upper],
        "assumptions": certificate.assumptions,
        "scores": solution.model.decision_function(solution.problem.X).round(9).tolist(),
    }


def results(name, folder):
    problem = cases.problem_named(name)
    so.save(so.prove(problem), folder / "proofs" / f"{name}.json")
    poor = cases.poor_certificate(problem)
    return {
        "printed": cases.printed(problem),
        "proof": repr(so.load(folder / "proofs" / f"{name}.json")),
        "poor_answer": {"bounds": [poor.lower, poor.upper], "repairs": poor.repairs},
        "answers": {
            key: answer(so.solve(problem, method)) for key, method in cases.METHODS.items()
        },
    }


def interface():
    """Each public name, where it is offered and where it is defined."""
    found = {f"{c.__module__}:{c.__name__}": c for c in returned_classes(MODULES)}
    for module in map(import_module, MODULES):
        own = [
            n for n, f in vars(module).items() if getattr(f, "__module__", "") == module.__name__
        ]
        for name in getattr(module, "__all__", own):
            thing = getattr(module, name)
            found[f"{module.__name__}:{name}"] = found[f"{thing.__module__}:{name}"] = thing
    return {path: cases.interface(thing) for path, thing in sorted(found.items())}


def write(path, entries):
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in entries.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main(folder):
    for part in ("proofs", "models"):
        (folder / part).mkdir(parents=True)
    write(folder / "results.json", {name: results(name, folder) for name in cases.PROBLEMS})
    write(folder / "interface.json", interface())
    models, objects = cases.models(), cases.objects()
    for name, model in models.items():
        so.save(model, folder / "models" / f"{name}.svm")
    write(folder / "models.json", {name: cases.behaviour(model) for name, model in models.items()})
    write(
        folder / "objects.json", {name: cases.behaviour(thing) for name, thing in objects.items()}
    )
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
