"""`robot-acci doctor`."""

import typer

app = typer.Typer()


@app.command()
def doctor() -> None:
    """Check this machine and its libraries, and say how to cure each problem. It uses no network."""
    import platform
    import sys
    from importlib.metadata import entry_points, version

    from acci_deploy.doctor.findings import examine

    print(f"robot-acci {version('robot-acci')}, Python {platform.python_version()} in {sys.prefix}")
    problems = 0
    for check in sorted(entry_points(group="robot_acci.checks"), key=lambda check: check.name):
        print(f"\n{check.name}", flush=True)
        for finding in examine(check.value):
            print(f"  {finding.level:<8} {finding.text}")
            if finding.cure:
                print(f"{'':11}{finding.cure}")
            problems += finding.level == "problem"
    print(f"\nFound {problems or 'no'} problem{'s' * (problems > 1)}.")
    raise typer.Exit(bool(problems))
