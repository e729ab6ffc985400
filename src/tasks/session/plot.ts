// `--plot FILE.svg` or `FILE.png`.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import type { Spec } from "../../report/theme.js";
import type { Charts } from "./context.js";
import type { Session } from "./session.js";

/** Vega-Lite charts, to be drawn `columns` to a row and above any `notes`. */
type Plotted = [specs: Spec[], columns?: number, notes?: string[]];
export type Drawing = () => Plotted | Promise<Plotted>;

export async function svgOf(drawing: Drawing, charts: Charts): Promise<string> {
  const [specs, columns = 2, notes = []] = await drawing();
  return charts.svgOf(specs, columns, notes);
}

/** Called once the inputs have been read and before long work, so that a wrong path costs no time. */
export function openPlot(
  session: Session,
  path: string | undefined,
): ((drawing: Drawing) => Promise<void>) | undefined {
  if (path === undefined) return undefined;
  if (!/\.(svg|png)$/i.test(path))
    fail("usage", `${option("plot")} writes SVG or PNG, so ${path} should end in .svg or .png.`);
  const file = session.create(path);
  const { charts } = session.context;
  return async (drawing) => {
    const svg = await svgOf(drawing, charts);
    file.write(/\.png$/i.test(path) ? await charts.pngOf(svg) : svg);
    file.commit();
  };
}
