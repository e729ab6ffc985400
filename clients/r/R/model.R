# A model, and the tasks that can be done with it.

mdp_model <- function(path = NULL, text = NULL, tables = NULL) {
  if (is.null(text) && (length(path) > 1 || any(grepl("\n", path, fixed = TRUE)))) {
    return(mdp_model(text = path, tables = tables))
  }
  if (!is.null(text)) text <- paste(text, collapse = "\n")
  # A model stays the same file when the working folder changes.
  if (is.null(text) && is.character(path) && !startsWith(path, "std:")) {
    path <- normalizePath(path, mustWork = FALSE)
  }
  source <- plain(Filter(Negate(is.null), list(path = path, text = text, tables = tables)))
  answer <- request("outline", list(model = source, folder = getwd()))
  model <- list(description = answer$description, parts = frames_of(answer)$parts, source = source)
  structure(model, class = "mdpc_model")
}

print.mdpc_model <- function(x, ...) {
  cat(x$source$path, x$description, "", sep = "\n")
  print(x$parts[c("kind", "name", "values")], right = FALSE, row.names = FALSE, na.print = "")
  invisible(x)
}

source_of <- function(model) (if (inherits(model, "mdpc_model")) model else mdp_model(model))$source

task <- function(name, model, options) run(name, source_of(model), options)

mdp_check <- function(model, ...) task("check", model, list(...))

mdp_solve <- function(model, ...) task("solve", model, list(...))

mdp_trade_off <- function(model, reward, wanted = NULL, ...) {
  task("tradeOff", model, list(reward = reward, wanted = wanted, ...))
}

mdp_simulate <- function(model, ...) task("simulate", model, list(...))

mdp_evaluate <- function(model, ...) task("evaluate", model, list(...))

mdp_explain <- function(model, at = NULL, ...) task("explain", model, list(at = at, ...))

mdp_rules <- function(model, rules = NULL, ...) task("rules", model, list(rules = rules, ...))

mdp_update <- function(model, data, ...) task("update", model, list(data = data, ...))

mdp_voi <- function(model, ...) task("voi", model, list(...))

mdp_fit <- function(model, data, estimate, ...) {
  task("fit", model, list(data = data, estimate = estimate, ...))
}

mdp_rank <- function(model, data, ...) task("rank", model, list(data = data, ...))

mdp_search <- function(model, ...) task("search", model, list(...))

mdp_sweep <- function(model, vary = NULL, ...) task("sweep", model, list(vary = vary, ...))

mdp_report <- function(model, output, ...) task("report", model, list(output = output, ...))

mdp_export <- function(model, output, ...) task("exportModel", model, list(output = output, ...))

mdp_import <- function(files, output, ...) {
  run("importModel", plain(path.expand(files)), list(output = output, ...))
}

solve.mdpc_model <- function(a, b, ...) {
  if (missing(b)) mdp_solve(a, ...) else mdp_solve(a, params = b, ...)
}

simulate.mdpc_model <- function(object, nsim = NULL, seed = NULL, ...) {
  task("simulate", object, c(list(seed = seed, ...), if (!is.null(nsim)) list(runs = nsim)))
}

update.mdpc_model <- function(object, data, ...) mdp_update(object, data, ...)

mdp_example <- function(name) {
  folder <- current_process()$examples
  if (!name %in% list.files(folder)) {
    stop("There is no example ", name, ". There are ", toString(list.files(folder)), ".", call. = FALSE)
  }
  file.path(folder, name)
}
