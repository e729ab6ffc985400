// The script of a report: it unpacks the figures, and draws each in its place.
import type { Figure } from "../figures.js";
import { Charts, onResize } from "./chart.js";
import { Maps } from "./maps.js";

async function drawAll(): Promise<void> {
  const packed = atob(document.getElementById("figures")!.textContent!);
  const bytes = new Blob([Uint8Array.from(packed, (letter) => letter.charCodeAt(0))]);
  const unpacked = new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip")));
  const figures = (await unpacked.json()) as Figure[];
  for (const place of document.querySelectorAll<HTMLElement>("[data-figure]")) {
    const figure = figures[Number(place.dataset.figure)];
    if ("sheets" in figure) {
      const maps = new Maps();
      place.append(maps.element);
      await maps.show(figure.sheets);
    } else {
      const charts = new Charts();
      place.append(charts.element);
      onResize(charts.element, () => void charts.show(figure.specs));
      await charts.show(figure.specs);
    }
  }
  document.body.ariaBusy = "false";
}

void drawAll();
