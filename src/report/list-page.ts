// A table as a page to print, with its headings again on every sheet.
import { markup, paragraph, table } from "./html.js";

const STYLE = markup`
  body { font: 14px system-ui, sans-serif; margin: 1.5em; color: #000; background: #fff; }
  .table { overflow-x: auto; }
  table { border-collapse: collapse; }
  th, td { padding: 0.25em 0.6em; border-bottom: 1px solid #bbb; text-align: left; }
  tr { break-inside: avoid; }
  @page { size: landscape; margin: 12mm; }
  @media print { body { margin: 0; font-size: 9pt; } .table { overflow: visible; } }
`;

export function listPage(
  title: string,
  sentences: string[],
  [headings, ...rows]: string[][],
): string {
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${title}</title><style>${STYLE}</style></head>
<body><main><h1>${title}</h1>
${paragraph(...sentences)}${table(headings, rows)}</main></body></html>
`.text;
}
