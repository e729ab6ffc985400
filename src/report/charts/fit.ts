// Lays a chart out again for a narrow screen, where shrinking it whole would make its text too small.
import { LETTER_WIDTH, type Spec } from "../theme.js";

/** What an axis, and a legend at the side, take beside the plot, in pixels. */
export const [AXIS_ROOM, LEGEND_ROOM] = [70, 170];
/** A title's letters are larger and bold. */
const TITLE_LETTER = 8.6;
const SYMBOL_ROOM = 32;

interface Layout {
  width?: number;
  columns?: number;
  spec?: { width: number };
  title?: { text: string; subtitle?: string | string[] };
  params?: { name: string; value: string[] }[];
}

/** In lines of at most `letters`, broken between words. */
export function wrapped(text: string, letters: number): string[] {
  return text.split(" ").reduce<string[]>((lines, word) => {
    const longer = `${lines.at(-1)} ${word}`;
    return lines.length > 0 && longer.length <= letters ? lines.with(-1, longer) : [...lines, word];
  }, []);
}

/** How many of these labels a legend can put side by side under a plot of this width. */
export function legendColumns(labels: string[], width: number): number {
  const longest = Math.max(0, ...labels.map(({ length }) => length));
  return Math.floor(width / (LETTER_WIDTH * longest + SYMBOL_ROOM)) || 1;
}

function withGuides(spec: Spec, room: number): Spec {
  const names = (spec as Layout).params?.find(({ name }) => name === "colourNames")?.value ?? [];
  const columns = legendColumns(names, room - AXIS_ROOM);
  const guides: Record<string, object> = {
    legend: { orient: "bottom", direction: "horizontal", columns, values: undefined },
    axis: { labelLimit: room / 3, titleLimit: room - AXIS_ROOM },
  };
  const moved = (key: string, value: object | null): unknown =>
    value && Object.hasOwn(guides, key) ? { ...value, ...guides[key] } : value;
  const { datasets, ...rest } = spec;
  return { ...(JSON.parse(JSON.stringify(rest, moved)) as Spec), datasets };
}

/** The chart within `room` pixels. */
export function fitted(spec: Spec, room: number): Spec {
  const { width = 0, columns = 1, spec: panel, title } = spec as Layout;
  const hasSideLegend =
    !panel && /"legend":\{(?![^}]*"orient")/.test(JSON.stringify({ ...spec, datasets: null }));
  const needed = columns * (panel?.width ?? width) + AXIS_ROOM + (hasSideLegend ? LEGEND_ROOM : 0);
  const isTight = needed > room;
  const lineRoom = (isTight ? room : Math.min(room, Math.max(needed, 400))) - 10;
  const titled = title && {
    title: {
      ...title,
      text: wrapped(title.text, lineRoom / TITLE_LETTER),
      subtitle: [title.subtitle ?? []]
        .flat()
        .flatMap((own) => wrapped(own, lineRoom / LETTER_WIDTH)),
    },
  };
  if (!isTight) return { ...spec, ...titled } as Spec;
  const layout = panel
    ? { columns: 1, spec: { ...panel, width: Math.min(panel.width, room - AXIS_ROOM) } }
    : {
        width: Math.min(room, width + AXIS_ROOM + 30),
        autosize: { type: "fit-x", contains: "padding" },
      };
  return { ...withGuides(spec, room), ...titled, ...layout } as Spec;
}
