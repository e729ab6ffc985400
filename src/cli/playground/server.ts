// Serves a site by the names of its own pages, so that no request can name a file on disk.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { reasonOf } from "../../host/files.js";
import type { Pages } from "./site.js";

const LOOPBACK = "127.0.0.1";
/** A browser keeps drafts by port, so it should be the same each time. */
export const USUAL_PORT = 4637;

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".json": "application/json",
  ".wasm": "application/wasm",
};

const HEADERS = {
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
  "Cross-Origin-Resource-Policy": "same-origin",
};

/** The page has its policy in itself. The worker needs `eval`, since it runs the compiler's output. */
const policyFor = (name: string): string =>
  name === "index.html"
    ? "frame-ancestors 'none'"
    : "default-src 'none'; script-src 'self' 'unsafe-eval'; connect-src 'self'";

/** Gives the address. Without a port, it takes the usual one or else any that is free. */
export async function serveSite(pages: Pages, port?: number): Promise<string> {
  const server = createServer(async ({ method, url, headers: { host = "" } }, response) => {
    const refuse = (status: number): void => void response.writeHead(status, HEADERS).end();
    // Another site can make its own name lead here, but then that name is the host.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host)) return refuse(403);
    if (method !== "GET" && method !== "HEAD") return refuse(405);
    const name = url!.split("?")[0].slice(1) || "index.html";
    const page = await pages(name);
    if (!page) return refuse(404);
    const own = {
      "Content-Type": TYPES[extname(name)],
      "Content-Security-Policy": policyFor(name),
    };
    response.writeHead(200, { ...HEADERS, ...own }).end(page);
  });
  try {
    await once(server.listen(port ?? USUAL_PORT, LOOPBACK), "listening");
  } catch (thrown) {
    if (port === undefined) return serveSite(pages, 0);
    const isTaken = (thrown as NodeJS.ErrnoException).code === "EADDRINUSE";
    fail("usage", `Cannot serve on port ${port}: ${isTaken ? "it is in use" : reasonOf(thrown)}.`);
  }
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
}
