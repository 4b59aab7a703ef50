"""The page, as a marimo notebook: a cell runs again whenever a value that it reads changes."""

import marimo

app = marimo.App(width="medium", app_title="svmopt playground")

with app.setup:
    from collections.abc import Callable, Iterable

    import marimo as mo

    from svmopt.playground.board import Board
    from svmopt.playground.contents import contents
    from svmopt.playground.experiment import HARD, KERNELS, MOST_STEPS, PROBLEMS, Settings
    from svmopt.playground.points import PRESETS, preset


@app.function
def menu(label: str, options: Iterable[str]) -> mo.ui.dropdown:
    return mo.ui.dropdown(list(options), value=next(iter(options)), label=label)


@app.function
def slider(label: str, powers: range) -> mo.ui.slider:
    values = [float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)][:-2]
    return mo.ui.slider(steps=values, value=1, label=label, show_value=True, debounce=True)


@app.function
def line(*items: object) -> mo.Html:
    shown = [item for item in items if item is not None]
    return mo.hstack(shown, justify="start", align="center", wrap=True, gap=1.2)


@app.cell
def controls() -> tuple[object, ...]:
    start, reset = menu("Start from", PRESETS), mo.ui.button(label="Reset points")
    brush = mo.ui.radio({"● −1": -1, "▲ +1": 1}, value="▲ +1", label="New points", inline=True)
    problem, kernel = menu("Problem", PROBLEMS), menu("Kernel", KERNELS)
    cost, gamma = slider("C", range(-2, 4)), slider("γ", range(-2, 2))
    engine = mo.ui.radio(["Tuned", "Subgradient"], value="Tuned", label="Engine", inline=True)
    return brush, cost, engine, gamma, kernel, problem, reset, start


@app.cell
def stepping() -> tuple[object, ...]:
    get_steps, set_steps = mo.state(1)

    def advance(count: int) -> Callable[[object], None]:
        return lambda _: set_steps(min(get_steps() + count, MOST_STEPS))

    buttons = mo.ui.array(
        [
            mo.ui.button(label="Step", on_click=advance(1)),
            *(mo.ui.button(label=f"{n} steps", on_click=advance(n)) for n in (10, 100, 1000)),
            mo.ui.button(label="Restart", on_click=lambda _: set_steps(1)),
        ]
    )
    return buttons, get_steps


@app.cell
def toolbar(
    brush: mo.ui.radio,
    buttons: mo.ui.array,
    cost: mo.ui.slider,
    engine: mo.ui.radio,
    gamma: mo.ui.slider,
    kernel: mo.ui.dropdown,
    problem: mo.ui.dropdown,
    reset: mo.ui.button,
    start: mo.ui.dropdown,
) -> None:
    mo.vstack(
        [
            line(start, reset, brush, "Click to add or remove a point. Drag to move it."),
            line(
                problem,
                cost if problem.value != HARD else None,
                kernel,
                gamma if kernel.value != "Linear" else None,
            ),
            line(engine, *(buttons.elements if engine.value == "Subgradient" else ())),
        ]
    )


@app.cell
def new_board(reset: mo.ui.button, start: mo.ui.dropdown) -> tuple[object, ...]:
    _ = reset.value  # reading it is what makes a press run this cell
    plane = Board(points=preset(start.value))
    board = mo.ui.anywidget(plane)
    return board, plane


@app.cell
def pick_class(brush: mo.ui.radio, plane: Board) -> None:
    plane.label = brush.value


@app.cell
def results(
    board: mo.ui.anywidget,
    cost: mo.ui.slider,
    engine: mo.ui.radio,
    gamma: mo.ui.slider,
    get_steps: Callable[[], int],
    kernel: mo.ui.dropdown,
    plane: Board,
    problem: mo.ui.dropdown,
) -> None:
    steps = get_steps() if engine.value == "Subgradient" else None
    settings = Settings(problem.value, kernel.value, cost.value, gamma.value, steps)
    shown = contents(plane.points, settings)
    plane.picture = shown.board
    mo.vstack(
        [
            mo.hstack([board, mo.Html(shown.facts + shown.charts)], widths="equal", gap=2),
            mo.md(f"$${shown.statement}$$" if shown.statement else ""),
        ]
    )
