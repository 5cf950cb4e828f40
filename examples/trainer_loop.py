"""A trainer's loop on a Ray that is already running: play, read the rows, weigh them, log.

    python examples/trainer_loop.py --model my-policy --api-base http://127.0.0.1:8000/v1 --steps 10

Each step leaves batch.jsonl, from which your optimiser updates the weights that the model's server uses.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import ray

from arena import FloorConfig, Roster, load_metrics, rl_rows, run_floor


def with_advantages(rows: list[dict]) -> list[dict]:
    """Against the mean of the step's seats. Skill has the reward's expectation and less of its noise."""
    baseline = fmean({(row["floor"], row["seat"]): row["skill"] for row in rows}.values())
    return [{**row, "advantage": row["skill"] - baseline} for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base", required=True, help="an OpenAI-compatible server, such as vLLM")
    parser.add_argument("--address", default="auto", help="of the Ray cluster")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--floors", type=int, default=4, help="in each step")
    parser.add_argument("--hands", type=int, default=10)
    parser.add_argument("--out", type=Path, default=Path("out/training"))
    args = parser.parse_args()

    ray.init(address=args.address, log_to_driver=False)  # run_floor uses this Ray, and leaves it running
    policy = {"agent": "llm", "name": "policy", "model": args.model, "api_base": args.api_base, "logprobs": True}
    roster = Roster(agents=[policy, {"agent": "bot", "name": "opponent", "model": "optimal", "trainable": False}])

    for step in range(args.steps):
        folder = args.out / f"step-{step}"
        configs = [
            FloorConfig(roster=roster, game="kuhn-poker", hands=args.hands, out=folder / f"floor-{number}")
            for number in range(args.floors)
        ]
        with ThreadPoolExecutor(args.floors) as threads:
            runs = [run.path for run in threads.map(run_floor, configs)]
        if not (rows := list(rl_rows(*runs))):
            raise SystemExit(f"the policy played on no floor; {runs[0] / 'floor.json'} says why")
        (folder / "batch.jsonl").write_text("".join(json.dumps(row) + "\n" for row in with_advantages(rows)))
        skill = load_metrics(*runs, scope="train")["train/agg/effective/policy/rewards/skill/mean"]
        print(f"step {step}: {len(rows)} branches, mean skill {skill:+.2f}")


if __name__ == "__main__":
    main()
