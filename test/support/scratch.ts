// Gives the tests a temporary folder of their own, and removes it after the last of them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), "mdpc-test-"));
  project.provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
