"""Speed against ReservedCodeCacheSize, for several JVMs in turn."""

import argparse
import os
import re
import statistics
import sys
import tempfile
from pathlib import Path

from . import suite
from .bench import Bench, Jvm, NoReference, Settings
from .chart import Curve, draw
from .modes import MODES, summarise
from .suite import SetupError

PROJECT = suite.ROOT.parent.parent
UNIT_KB = {"k": 1, "m": 1024}


def _sizes_kb(text: str) -> list[int]:
    sizes = [re.fullmatch(r"([1-9]\d*)([km])", word.strip().lower()) for word in text.split(",")]
    distinct = sorted({int(size[1]) * UNIT_KB[size[2]] for size in sizes if size})
    if not all(sizes) or len(distinct) < 2:
        raise argparse.ArgumentTypeError("give two or more sizes, such as 256k,4m")
    return distinct


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cache-curve", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--jdk", type=Path, default=PROJECT / "build/jdk", metavar="HOME", help="Hearth")
    add("--peer", type=Path, action="append", default=[], metavar="HOME", help="another HotSpot, beside 17")
    add("--only", default="lucene", metavar="A,B", help="the workloads, whose geometric mean is drawn")
    add("--sizes", type=_sizes_kb, default="256k,512k,1m,2m,3m,4m,8m,16m,64m", help="the cache sizes")
    add("--steady-seconds", type=int, default=6, metavar="S", help="start no iteration after this long")
    add("--timeout", type=int, default=120, metavar="S", help="kill any process after this long")
    add("--svg", type=Path, default=PROJECT / "docs/code-cache-speed.svg", metavar="FILE", help="the chart")
    return parser.parse_args()


def _iterations_per_second(bench: Bench, name: str, jvm: Jvm, size_kb: int) -> float | None:
    side = summarise([bench.run(jvm.plus(f"-XX:ReservedCodeCacheSize={size_kb}k"))])
    outcome = f"{side.seconds:.3f} s" if side.seconds else side.failure
    print(f"{bench.workload.name:10} {size_kb:7} KB  {name:12} {outcome}", flush=True)
    return 1 / side.seconds if side.seconds else None


def _measure(options: argparse.Namespace) -> list[Curve]:
    """Hearth's curve comes first, then HotSpot 17's."""
    toolchain = suite.find_hotspot17()
    jvms = [("Hearth", Jvm(options.jdk.absolute()))]
    jvms += [(f"HotSpot {suite.feature_release(home)}", Jvm(home.absolute())) for home in [toolchain, *options.peer]]
    for _, jvm in jvms:
        if not os.access(jvm.home / "bin/java", os.X_OK):
            raise SetupError(f"{jvm.home} is not a JDK home: it has no bin/java")
    workloads = {each.name: each for each in suite.load(suite.ROOT) if MODES["squeeze"].applies(each)}
    if unknown := set(options.only.split(",")) - workloads.keys():
        raise SetupError(f"there is no workload {','.join(sorted(unknown))}; there are {','.join(workloads)}")
    settings = Settings(jvms[0][1], jvms[1][1], 1, options.timeout, options.steady_seconds, False, False)

    speeds: dict[tuple[Jvm, int], list[float | None]] = {}
    for workload in options.only.split(","):
        prepared = suite.prepare(workloads[workload], toolchain)
        with tempfile.TemporaryDirectory(prefix="run-", dir=suite.cache_root()) as scratch:
            bench = Bench(prepared, settings, Path(scratch), steady=True)
            for size in options.sizes:
                for name, jvm in jvms:
                    speeds.setdefault((jvm, size), []).append(_iterations_per_second(bench, name, jvm, size))
    means = {key: statistics.geometric_mean(filter(None, each)) for key, each in speeds.items() if all(each)}
    unit = means.get((settings.peer, options.sizes[-1]))
    if unit is None:
        raise SetupError("HotSpot 17 failed at the largest size, which is the chart's unit")
    return [Curve(name, {size: mean / unit for (each, size), mean in means.items() if each == jvm})
            for name, jvm in jvms]


def main() -> int:
    options = _parse()
    try:
        curves = _measure(options)
        options.svg.write_text(draw(options.only.replace(",", ", "), options.sizes, curves))
    except (SetupError, NoReference, OSError) as error:
        print(f"cache-curve: {error}", file=sys.stderr)
        return 2
    print(f"Wrote {options.svg}")
    return 0 if len(curves[0].speeds) == len(options.sizes) else 1
