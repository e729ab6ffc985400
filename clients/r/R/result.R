# What a task gives: a list of single values and data frames. A large table is fetched on first use.

warn_of <- function(answer) {
  for (text in answer$warnings) warning(warningCondition(text, class = "mdpc_warning"))
}

result_of <- function(call, answer) {
  frames <- frames_of(answer)
  remote <- list2env(answer[intersect(c("text", "main", "large", "found"), names(answer))], parent = emptyenv())
  remote$call <- c(call, list(stamp = answer$stamp))
  remote$summary <- frames$summary
  single <- as.list(frames$summary)
  fields <- c(single[!names(single) %in% names(frames)], frames[names(frames) != "summary"])
  if (!is.null(remote$large)) fields[remote$large] <- list(NULL)
  structure(fields, remote = remote, class = "mdpc_result")
}

run <- function(task, source, options) {
  if (sum(nzchar(names(options))) < length(options)) {
    stop("Each option needs its name, as in `params = list(stay = 0.4)`.", call. = FALSE)
  }
  if (anyDuplicated(names(options))) stop("An option is given twice.", call. = FALSE)
  # R's users expect `~` to work in the name of a file.
  is_path <- vapply(options, function(x) is.character(x) && any(grepl("^~", x)), TRUE)
  options[is_path] <- lapply(options[is_path], function(x) replace(x, TRUE, path.expand(x)))
  call <- list(task = task, model = source, folder = getwd(), options = plain(options))
  answer <- request("run", call, keeps_interrupted = TRUE)
  result <- result_of(call, answer)
  if (isTRUE(answer$interrupted)) interrupted(result)
  if (!is.null(answer$trouble)) {
    refuse(answer$trouble, result = result, diagnostics = result$diagnostics)
  }
  warn_of(answer)
  result
}

`[[.mdpc_result` <- function(x, i, ...) {
  remote <- attr(x, "remote")
  if (!identical(i, remote$large)) {
    return(.subset2(x, i))
  }
  if (is.null(remote$table)) remote$table <- frames_of(request("table", remote$call))$table
  remote$table
}

`$.mdpc_result` <- function(x, name) x[[name]]

.DollarNames.mdpc_result <- function(x, pattern = "") grep(pattern, names(x), value = TRUE)

as.data.frame.mdpc_result <- function(x, ...) {
  main <- attr(x, "remote")$main
  if (main == "summary") summary(x) else x[[main]]
}

summary.mdpc_result <- function(object, ...) attr(object, "remote")$summary

print.mdpc_result <- function(x, ...) {
  cat(attr(x, "remote")$text, "\n", sep = "")
  invisible(x)
}

# As an image on the current device, which is what RStudio, Quarto and Jupyter all show.
plot.mdpc_result <- function(x, ...) {
  image <- png::readPNG(request("chart", c(attr(x, "remote")$call, format = "png"))$bytes, native = TRUE)
  grid::grid.newpage()
  grid::grid.raster(image)
  invisible(x)
}
