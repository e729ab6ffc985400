// Imported before all else, so that every message names options as flags.
import { COMMAND_LINE, spellAs } from "../base/diagnostics/spelling.js";

spellAs(COMMAND_LINE);
