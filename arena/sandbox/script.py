"""Runs a user's shell script, however their editor saved it."""

_CLEAN = r"""sed -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' "$script" """
_RUN = f"""exec 2>&1 </dev/null
{_CLEAN} | cmp -s - "$script" 2>/dev/null || exec bash -c "$({_CLEAN})" "$script"
exec bash "$script"
"""


def script_command(path: str) -> str:
    """A shell line that gives all the script's output on stdout. `path` may hold variables."""
    return f'script="{path}"; {_RUN}'
