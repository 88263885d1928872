"""`active-tactile doctor`: check the hand or sensor, the arm and the model, moving nothing."""

import argparse
import json
from dataclasses import asdict, fields
from pathlib import Path

from rich.console import Console
from rich.text import Text

from active_tactile.resources import share_path

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Give what you give robot.launch.xml. A running stack supplies its own values."
    arms = sorted(file.stem for file in share_path("config/arms").glob("*.yaml"))
    add = parser.add_argument
    add("--tactile-port", metavar="PORT", help="a device, or socket://HOST:PORT (/dev/sdh_tactile)")
    add("--hand-port", metavar="PORT", help="the same for the joint controller (/dev/sdh_hand)")
    add("--arm", help=f"{', '.join(arm for arm in arms if arm != 'sim')}, or your own file (lbr)")
    add("--sensor", help="a shipped sensor's name, or your own file (the SDH's pads)")
    add("--config", type=Path, metavar="FILE", help="your own parameter file")
    add("--model", metavar="FILE", help="the model to check against this rig")
    add("--container", help="judge the pose and the sensor's noise for it, such as upright:6.4x20")
    add("--namespace", help="the stack's namespace, if several are running")
    add("--json", action="store_true", help="print the findings as JSON")


def run(arguments: argparse.Namespace) -> int:
    from active_tactile.nodes.clients.checkup import Options, check_rig

    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    console = Console(stderr=arguments.json, highlight=False, soft_wrap=True)
    findings = []
    for finding in check_rig(options):
        findings.append(finding)
        level = (f"{finding.level:8}", _COLOURS[finding.level])
        console.print(Text.assemble(level, f"{finding.subject:11}{finding.text}"))
        if finding.remedy:
            console.print(Text(f"{'':19}Remedy: {finding.remedy}", style="bold"))
    problems = sum(finding.level == "problem" for finding in findings)
    console.print(f"Problems to mend: {problems}." if problems else "No problem found.")
    if arguments.json:
        print(json.dumps({"ready": not problems, "findings": [asdict(one) for one in findings]}))
    return 1 if problems else 0
