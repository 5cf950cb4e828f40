"""Another name for `python -m arena.benchmarks.ranking`, under which it was first released."""

from arena.benchmarks.ranking.__main__ import main

if __name__ == "__main__":
    main()
