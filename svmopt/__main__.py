"""`python -m svmopt`, and the program `svmopt`."""

import sys


def main() -> int:
    try:
        from svmopt import cli  # slow enough for a Ctrl-C to come before its own handler
    except (KeyboardInterrupt, ImportError) as error:
        # A compiled module may report the interruption as a failed import.
        if not any(isinstance(e, KeyboardInterrupt) for e in (error, error.__context__)):
            raise
        print("svmopt: error: Interrupted.", file=sys.stderr)
        return 130
    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
