// `--plot FILE.svg`.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import type { Spec } from "../../report/theme.js";
import type { Session } from "./session.js";

/** Draws Vega-Lite charts, `columns` to a row and above any `notes`, and puts the file in its place. */
export type Plot = (specs: Spec[], columns?: number, notes?: string[]) => Promise<void>;

/** Called once the inputs have been read and before long work, so that a wrong path costs no time. */
export function openPlot(session: Session, path: string | undefined): Plot | undefined {
  if (path === undefined) return undefined;
  if (!/\.svg$/i.test(path))
    fail("usage", `${option("plot")} writes SVG, so ${path} should end in .svg.`);
  const file = session.create(path);
  return async (specs, columns = 2, notes = []) => {
    file.write(await session.context.charts.svgOf(specs, columns, notes));
    file.commit();
  };
}
