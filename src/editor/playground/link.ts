// A project in a link's fragment, which a browser sends to no server: JSON, deflated, in base64url.
import { fromBase64url, toBase64url } from "@exodus/bytes/base64.js";
import { FORMAT, isProject, type Project } from "./project.js";

export const PREFIX = "#model=";
const MOST_BYTES = 1e6;
/** Inflating goes piece by piece, so that it can be stopped at the limit. */
const PIECE = 1024;

/** Why there can be no link, or no project from one, for the user. */
export class BadLink extends Error {}

async function through(bytes: Uint8Array, stream: GenericTransformStream): Promise<Uint8Array> {
  let [read, written] = [0, 0];
  const source = new ReadableStream({
    pull: (out) =>
      read < bytes.length ? out.enqueue(bytes.slice(read, (read += PIECE))) : out.close(),
  });
  const limited = new TransformStream({
    transform(piece: Uint8Array, out) {
      written += piece.length;
      if (written > MOST_BYTES) out.terminate();
      else out.enqueue(piece);
    },
  });
  const result = await new Response(source.pipeThrough(stream).pipeThrough(limited)).arrayBuffer();
  if (written > MOST_BYTES)
    throw new BadLink("This link holds more than the 1 MB that a link may.");
  return new Uint8Array(result);
}

export async function pack(project: Project): Promise<string> {
  const bytes = new TextEncoder().encode(JSON.stringify(project));
  if (bytes.length > MOST_BYTES)
    throw new BadLink("With its files, this model is larger than the 1 MB that a link may hold.");
  return PREFIX + toBase64url(await through(bytes, new CompressionStream("deflate")));
}

export async function unpack(fragment: string): Promise<Project> {
  try {
    const packed = fromBase64url(fragment.slice(PREFIX.length));
    const bytes = await through(packed, new DecompressionStream("deflate"));
    const project = JSON.parse(new TextDecoder().decode(bytes));
    if (isProject(project)) return project;
    if (project.format > FORMAT) throw new BadLink("This link is from a newer version of mdpc.");
  } catch (thrown) {
    if (thrown instanceof BadLink) throw thrown;
  }
  throw new BadLink("This link is damaged, or was cut short on its way. Ask for it again.");
}
