// Where to write the name of each region of a map, so that it stands once and well inside.

/** Neighbouring cells of one row that have the same class. */
export interface Run {
  row: number;
  x: number;
  x2: number;
  y: number;
  y2: number;
  colour: number;
}

export interface Label {
  x: number;
  y: number;
  colour: number;
}

/** A map of more runs than this is too speckled for names. */
const MOST_RUNS = 2000;
const MOST_OF_A_CLASS = 3;
/** In pixels: a line of text, and the room that a ring needs around its centre. */
const [LINE_HEIGHT, RING] = [14, 12];

type Box = Pick<Run, "x" | "x2" | "y" | "y2">;

const overlap = (a: Box, b: Box): number => Math.min(a.x2, b.x2) - Math.max(a.x, b.x);
const areaOf = ({ x, x2, y, y2 }: Box): number => (x2 - x) * (y2 - y);

/** The largest first. */
function regionsOf(runs: Run[], beside: (run: Run, step: number) => Run[]): Run[][] {
  const left = new Set(runs);
  const regions: Run[][] = [];
  for (const first of left) {
    const region = new Set([first]);
    for (const run of region)
      for (const other of [...beside(run, 1), ...beside(run, -1)]) region.add(other);
    for (const run of region) left.delete(run);
    regions.push([...region]);
  }
  const size = (region: Run[]): number => region.reduce((sum, run) => sum + areaOf(run), 0);
  return regions.sort((a, b) => size(b) - size(a));
}

/** `pixels` is how many there are to a unit of each axis, and `widthOf` gives those of a class's name. */
export function regionLabels(
  runs: Run[],
  [across, up]: [number, number],
  widthOf: (colour: number) => number,
  rings: { x: number; y: number }[],
): Label[] {
  if (runs.length > MOST_RUNS) return [];
  const rows: Run[][] = [];
  for (const run of runs) (rows[run.row] ??= []).push(run);
  const beside = (run: Run, step: number): Run[] =>
    (rows[run.row + step] ?? []).filter(
      (own) => own.colour === run.colour && overlap(own, run) > 0,
    );

  /** The part of a run that goes on upwards for a line of text. */
  const boxFrom = (first: Run): Box | undefined => {
    let box: Box = first;
    for (let run = first; (box.y2 - box.y) * up < LINE_HEIGHT;) {
      [run] = beside(run, 1).sort((a, b) => overlap(b, box) - overlap(a, box));
      if (!run) return undefined;
      box = { x: Math.max(box.x, run.x), x2: Math.min(box.x2, run.x2), y: box.y, y2: run.y2 };
    }
    return box;
  };

  const labels: Label[] = [];
  for (const region of regionsOf(runs, beside)) {
    const [{ colour }] = region;
    if (labels.filter((own) => own.colour === colour).length === MOST_OF_A_CLASS) continue;
    const half = widthOf(colour) / 2 / across;
    const area = region.reduce((sum, run) => sum + areaOf(run), 0);
    const middle =
      region.reduce((sum, run) => sum + (areaOf(run) * (run.y + run.y2)) / 2, 0) / area;
    const places = region
      .flatMap((run) => boxFrom(run) ?? [])
      .filter(({ x, x2 }) => x2 - x > 2.2 * half)
      .map(({ x, x2, y, y2 }) => ({ x: (x + x2) / 2, y: (y + y2) / 2, colour }))
      .filter(({ x, y }) =>
        rings.every(
          (ring) =>
            Math.abs(ring.y - y) * up > RING + LINE_HEIGHT / 2 ||
            Math.abs(ring.x - x) > half + RING / across,
        ),
      )
      .sort((a, b) => Math.abs(a.y - middle) - Math.abs(b.y - middle));
    labels.push(...places.slice(0, 1));
  }
  return labels;
}
