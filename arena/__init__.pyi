from .actors.cluster.connect import Runtime as Runtime
from .agents.registry import register_agent as register_agent
from .api import run_floor as run_floor, run_job as run_job
from .config.floor import FloorConfig as FloorConfig
from .config.job import JobConfig as JobConfig
from .config.roster import Roster as Roster
from .errors import (
    ArenaError as ArenaError,
    FloorError as FloorError,
    IllegalMove as IllegalMove,
    InputError as InputError,
)
from .records.job import Job as Job, load_job as load_job
from .records.run import Run as Run, load_run as load_run
from .records.training import rl_rows as rl_rows
from .scoring.metrics import load_metrics as load_metrics
from .training.adapters import (
    VerifiersEnv as VerifiersEnv,
    VerifiersHarness as VerifiersHarness,
    VerifiersTaskset as VerifiersTaskset,
)
from .training.adapters.trl import grpo_arguments as grpo_arguments
from .training.baseline import RoleBaseline as RoleBaseline
from .training.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .training.make import make_env as make_env, make_gym_env as make_gym_env
from .world.actions import Action as Action, Range as Range, Text as Text
from .world.appraisal import Luck as Luck, Regret as Regret
from .world.base import Policy as Policy, Setup as Setup, Terms as Terms, World as World
from .world.chance import Chance as Chance
from .world.phases import Phase as Phase, Vote as Vote
from .world.social import SocialWorld as SocialWorld
