// The suites share one test file, since loading the compiler for each would take as long as they run.
import { describe } from "vitest";
// Its scratch folder must outlive every suite.
import "../model/support.js";

describe("Cassandra's format", () => import("./cassandra.suite.js"));
describe("MLHMP's format", () => import("./hmp.suite.js"));
describe("arrays", () => import("./arrays.suite.js"));
describe("spoilt files", () => import("./fuzz.suite.js"));
describe("export", () => import("./export.suite.js"));
describe("files", () => import("./commands.suite.js"));
describe("many weights", () => import("./many-weights.suite.js"));
