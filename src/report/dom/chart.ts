/// <reference lib="dom" />
import type { View } from "vega";
import { fitted } from "../charts/fit.js";
import type { Shown, Spec } from "../theme.js";
import { viewOf } from "../view.js";

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** The pixels that a chart may take in `place`. One that is only printed has no width yet. */
export function roomIn(place: HTMLElement | null): number {
  return place?.clientWidth || Infinity;
}

/** Calls `redraw` when `place` has changed its width, as when a phone is turned. */
export function onResize(place: HTMLElement, redraw: () => void): void {
  let room: number | undefined;
  new ResizeObserver(() => {
    const before = room;
    room = place.clientWidth || before;
    if (before && before !== room && !matchMedia("print").matches) requestAnimationFrame(redraw);
  }).observe(place);
}

/** A place for one chart. A spec that differs from the last only in its `datasets` reuses the view. */
export class Chart {
  readonly element = element("div", "chart");
  private readonly cursor = element("div", "cursor");
  private view?: View;
  private shape?: string;
  private drawn: Promise<unknown> = Promise.resolve();

  show(spec: Spec): Promise<unknown> {
    const draw = (): Promise<unknown> => this.draw(spec);
    return (this.drawn = this.drawn.then(draw, draw));
  }

  private draw(whole: Spec): Promise<unknown> {
    const spec = fitted(whole, roomIn(this.element.parentElement));
    const { datasets = {}, ...rest } = spec;
    const shape = JSON.stringify(rest);
    if (shape === this.shape)
      for (const [name, rows] of Object.entries(datasets)) this.view!.data(name, rows);
    else {
      this.close();
      [this.view, this.shape] = [viewOf(spec, this.element), shape];
    }
    const { title } = whole;
    this.element.role = "img";
    this.element.ariaLabel = String((title as { text?: string })?.text ?? title ?? "A chart");
    // The label above and the page's own words speak for the drawing.
    this.element.querySelector("svg")?.setAttribute("aria-hidden", "true");
    return this.view!.runAsync();
  }

  private get frame(): DOMRect {
    return this.element.querySelector(".role-frame .background")!.getBoundingClientRect();
  }

  /** Where a pointer is within the axes, as shares of their lengths from the bottom left. */
  placeOf({ clientX, clientY }: MouseEvent): [across: number, up: number] {
    const { left, bottom, width, height } = this.frame;
    return [(clientX - left) / width, (bottom - clientY) / height];
  }

  /** Outlines a part of the plot, given by such shares. */
  mark([x, x2]: number[], [y, y2]: number[] = [0, 1]): void {
    const [frame, own] = [this.frame, this.element.getBoundingClientRect()];
    Object.assign(this.cursor.style, {
      left: `${frame.left - own.left + x * frame.width}px`,
      top: `${frame.bottom - own.top - y2 * frame.height}px`,
      width: `${(x2 - x) * frame.width}px`,
      height: `${(y2 - y) * frame.height}px`,
    });
    this.element.append(this.cursor);
  }

  close(): void {
    this.view?.finalize();
  }
}

/** A row of charts that wraps. */
export class Charts {
  readonly element = element("div", "charts");
  readonly charts: Chart[] = [];

  /** Sentences come before the charts. */
  async show(figures: Shown[]): Promise<void> {
    const specs = figures.filter((own) => typeof own !== "string");
    const texts = figures.filter((own) => typeof own === "string");
    for (const old of this.element.querySelectorAll(":scope > p")) old.remove();
    this.element.prepend(...texts.map((text) => element("p", "", text)));
    for (const chart of this.charts.splice(specs.length)) {
      chart.close();
      chart.element.remove();
    }
    while (this.charts.length < specs.length) {
      this.charts.push(new Chart());
      this.element.append(this.charts.at(-1)!.element);
    }
    await Promise.all(specs.map((spec, k) => this.charts[k].show(spec)));
  }
}
