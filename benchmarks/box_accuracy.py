"""How good the shown boxes are: box_accuracy.py SET INDEX

Among the true hits in each query's top ten, the share whose box overlaps a real one at IoU 0.5. The same is given
for the EdgeBox that overlaps the shown box most, which is the best that showing EdgeBoxes could do.
"""

import json
import sys
from functools import cache
from pathlib import Path

import torch
from torchvision.ops import box_iou

from scenepool import Collection, parse_query
from scenepool.photo import open_photo
from scenepool.proposals import propose


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main(folder: Path, index: str) -> None:
    real = {row["path"]: row["boxes"] for row in rows(folder / "boxes.jsonl")}
    proposals = cache(lambda path: torch.from_numpy(propose(open_photo(folder / path))))
    collection, overlaps, shown, relevant = Collection(index), [], 0, 0
    for truth in rows(folder / "queries.jsonl"):
        hits = collection.search(truth["query"])
        shown, relevant = shown + len(hits), relevant + len(truth["relevant"])
        for rank, hit in enumerate(hits):
            if (path := f"photos/{hit.name}") in truth["relevant"]:
                name = parse_query(truth["query"]).clauses[0].options[0].names[0]
                wanted = torch.tensor([item["box"] for item in real[path] if item["name"].startswith(name)])
                box = torch.tensor([hit.boxes[0].box])
                both = torch.cat([box, proposals(path)[box_iou(box, proposals(path)).argmax()][None]])
                overlaps.append((rank, box_iou(both, wanted).amax(1) >= 0.5))
    ours, edge_boxes = torch.stack([right for rank, right in overlaps if rank < 10]).float().mean(0).tolist()
    print(f"boxes right: {ours:.1%}; nearest EdgeBox: {edge_boxes:.1%}")
    print(f"default cut-off: precision {len(overlaps) / shown:.1%}, recall {len(overlaps) / relevant:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
