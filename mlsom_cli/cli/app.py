"""What both Typer apps share: their look, and how an error ends a command."""

import errno
import gc
import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mlsom_cli import __version__
from mlsom_cli.errors import InputError

# Others of these flags may be repeated, and the parser would keep the last in silence.
_LOST_IF_REPEATED = {
    "--labels": "List the columns in one, as in --labels a,b.",
    "--target": "There is one class column.",
    "--dataset": "This command takes one data set; mlsom compare takes several.",
    "--method": "This command takes one method; mlsom compare takes several.",
}


class _Commands(TyperGroup):
    """Turns slips, and the errors that are not bugs, into one message and an exit code."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        given = [argument.partition("=")[0] for argument in rest]
        for option in command.params if command else ():
            flag = option.opts[0]
            if flag in _LOST_IF_REPEATED and not option.multiple and given.count(flag) > 1:
                raise InputError(f"{flag} is given twice. {_LOST_IF_REPEATED[flag]}")
        return name, command, rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, code = f"Error: {error}", 2
        except KeyboardInterrupt:
            message, code = "Stopped. The same command goes on from the finished work.", 1
        except MemoryError:
            message, code = "Error: out of memory. Try --jobs 1, or less data.", 1
        except BrokenPipeError:
            raise
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            advice = " Make room, and the same command goes on from there." if full else ""
            place = f"{error.filename}: " if error.filename else ""
            message = f"Error: {place}{error.strerror or error}.{advice}"
            code = 2 if error.filename and not full else 1
        from mlsom_cli.report.render.console import note

        note(message)
        raise typer.Exit(code)


class _Program(typer.Typer):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Before NumPy loads. Tasks use one thread each, so more would only cost start-up time.
        for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ[variable] = "1"
        # Or glibc hands each of a worker's arrays back to the system, and faults it in anew.
        os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
        os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**26))
        # The imports make many objects and no garbage; collecting took a tenth of a short command.
        gc.set_threshold(200_000)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mlsom {__version__}")
        raise typer.Exit


def make_app(description: str) -> typer.Typer:
    app = _Program(
        cls=_Commands,
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def main(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Show the version.")
        ] = False,
    ) -> None:
        pass

    return app
