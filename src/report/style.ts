/** For any page that holds the elements of `dom/`. */
export const CHART_STYLE = `
.charts { display: flex; flex-wrap: wrap; gap: 12px 20px; align-items: flex-start }
.chart { max-width: 100%; break-inside: avoid }
.chart svg { display: block; max-width: 100%; height: auto }
.chart { position: relative }
.maps .chart { cursor: crosshair }
.charts > p { flex-basis: 100%; margin: 4px 0 }
.cursor { position: absolute; box-sizing: border-box; min-width: 6px; min-height: 6px; border: 2px solid black; outline: 2px solid white; pointer-events: none }
.chart:not(:focus) .cursor { display: none }
.chart:focus-visible { outline: 2px solid #0a5d94; outline-offset: 2px; scroll-margin-top: 90px }
.controls, .controls .axes { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: flex-start }
.controls { position: sticky; z-index: 1; top: 0; padding: 8px 12px; margin-bottom: 12px; background: #f1f4f7; border-radius: 6px }
.glossary { margin: 0 0 12px; font-size: 14px; color: #46515d }
.glossary span { display: block }
.controls:empty, .glossary:empty, .readout:empty { display: none }
.controls .axes { margin-left: auto }
.controls label { display: flex; max-width: 100%; flex-direction: column; font-size: 13px }
.controls select { font: inherit; font-size: 15px; padding: 2px 4px; max-width: 16em }
.controls small { color: #8a3a00 }
.readout { min-height: 1.5em; margin: 4px 0 16px; font-size: 14px; color: #55606c }
@media (max-width: 600px) { .controls { position: static } .controls .axes { margin-left: 0 } }
@media print { .cursor, .controls, .readout { display: none } .charts { margin-bottom: 12px } }
`;

export const PAGE_STYLE = `
body { max-width: 860px; margin: 0 auto; padding: 24px 20px 48px; font: 16px/1.5 Helvetica, Arial, sans-serif; color: #1d2733; background: white; overflow-wrap: break-word }
h1 { margin: 0; font-size: 30px }
h2 { margin: 40px 0 8px; padding-top: 16px; border-top: 1px solid #d5dae0; font-size: 22px }
h3 { margin: 22px 0 4px; font-size: 17px }
h1, h2, h3 { line-height: 1.25; break-after: avoid }
p, ul, ol { margin: 10px 0 }
code, pre { font: 0.9em Menlo, Consolas, monospace; overflow-wrap: anywhere }
code { padding: 0 2px; background: #f1f4f7; border-radius: 3px }
pre { padding: 10px 12px; background: #f1f4f7; border-radius: 6px; white-space: pre-wrap; break-inside: avoid }
table { margin: 12px 0; border-collapse: collapse; font-size: 14px }
th, td { padding: 4px 20px 4px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e3e7eb }
th { vertical-align: bottom; border-color: #8b95a0 }
tr { break-inside: avoid }
.number { text-align: right; font-variant-numeric: tabular-nums }
td.number { white-space: nowrap }
header p { font-size: 18px; color: #46515d }
nav { display: flex; flex-wrap: wrap; gap: 0 18px; font-size: 14px; line-height: 28px }
a { color: #0a5d94 }
.summary { margin: 18px 0; padding: 6px 20px 10px; border-left: 5px solid #2a68ad; background: #f4f8fc }
.summary h2 { margin: 16px 0 4px; padding: 0; border: 0; font-size: 17px; color: #1f548f }
.summary code { padding: 0; font: inherit; font-style: italic; background: none }
.big { margin: 2px 0 8px; font-size: 23px; font-weight: 600; line-height: 1.3 }
.warning { padding: 10px 16px; border-left: 5px solid #d55e00; background: #fdf1e7; font-weight: 600 }
footer { margin-top: 40px; font-size: 13px; color: #55606c }
@media screen { .printed { display: none } }
@media screen and (max-width: 600px) {
  body { padding: 16px 12px 32px }
  h1 { font-size: 24px }
  header p { font-size: 16px }
  ul, ol { padding-left: 22px }
  .summary { padding: 2px 12px 6px }
  .big { font-size: 20px }
  th, td { padding-right: 10px }
  .wide thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }
  .wide, .wide thead, .wide tbody, .wide tr, .wide td { display: block }
  .wide tr { padding: 6px 0; border-bottom: 1px solid #d5dae0 }
  .wide td { padding: 0; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere }
  .wide td:first-child { font-weight: 600 }
  .wide td:not(:first-child)::before { content: attr(data-heading) ": "; color: #55606c }
  .wide td:empty { display: none }
}
@page { margin: 16mm }
@media print {
  body { max-width: none; padding: 0; font-size: 13px; print-color-adjust: exact }
  table { font-size: 12px }
  nav, .unprinted { display: none }
  body .charts { display: block; orphans: 1; widows: 1 }
  .chart { display: inline-block; margin: 0 6px 12px 0; vertical-align: top; zoom: 0.76 }
  p:has(+ [data-figure], + ul, + table, + pre) { break-after: avoid; break-inside: avoid }
}
`;
