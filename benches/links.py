"""Times the test of links between 200 topics beside a NumPy implementation, on the same stream.

Start it with `benches/run links`.
"""

import heapq
import random
import runpy
import tempfile
import time
from pathlib import Path

from commands import SHARED, run_json_command
from timing import Timing, print_header, print_row

DRIVER_COMMAND = ("cargo", "bench", "--quiet", "--bench", "driver", "--", "links")
TOPIC_COUNT = 200
IMMIGRANT_COUNT = 100 * TOPIC_COUNT
START = 1.7e9
DURATION = 14 * 86_400
SELF_EXCITATION = (0.4, 1800.0)
# Maps a source and a target to the strength and the mean lag of their link.
TRUE_LINKS = {(0, 1): (0.8, 60.0), (2, 3): (0.3, 300.0), (4, 5): (0.5, 900.0), (6, 7): (0.7, 3600.0)}


def simulate_documents() -> list[tuple[float, int]]:
    """Returns the time and the topic of each document of a multivariate Hawkes process, in time order."""
    rng = random.Random(0)
    pending = sorted((rng.uniform(0, DURATION), rng.randrange(TOPIC_COUNT)) for _ in range(IMMIGRANT_COUNT))
    documents = []
    while pending and pending[0][0] < DURATION:
        parent_time, topic = heapq.heappop(pending)
        documents.append((START + parent_time, topic))
        outgoing = {target: kernel for (source, target), kernel in TRUE_LINKS.items() if source == topic}
        for target, (strength, lag) in (outgoing | {topic: SELF_EXCITATION}).items():
            mass = 0.0
            while (mass := mass + rng.expovariate(1.0)) < strength:
                heapq.heappush(pending, (parent_time + rng.expovariate(1 / lag), target))
    return documents


def main() -> None:
    documents = simulate_documents()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "clusters.csv"
        path.write_text("time,cluster\n" + "".join(f"{timestamp},{topic}\n" for timestamp, topic in documents))
        ours = run_json_command(*DRIVER_COMMAND, path)
    find_peer_links = runpy.run_path(str(SHARED / "peers/peer_influence.py"))["find_links"]
    start = time.process_time()
    peer_links, _ = find_peer_links(*zip(*documents, strict=True))
    peer_seconds = time.process_time() - start
    print_header()
    print_row(f"Links among {TOPIC_COUNT} topics", Timing(ours["seconds"], peer_seconds, "NumPy"), None)
    print("True links:", sorted(TRUE_LINKS))
    print("Ours:", ours["links"])
    print("Peer:", sorted(peer_links[["source", "target"]].values.tolist()))


if __name__ == "__main__":
    main()
