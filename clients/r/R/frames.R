# R's values as the process takes them, and its tables as data frames.

# Numbers are written here, since jsonlite rounds them to 15 digits and drops those that are infinite.
plain_cells <- function(x, is_single = FALSE) {
  x <- if (is.factor(x) || inherits(x, c("Date", "POSIXt"))) as.character(x) else as.vector(x)
  if (!is.double(x)) {
    return(if (is_single || is.null(x)) x else I(x))
  }
  text <- sprintf(c('"%f"', "%.17g")[1 + is.finite(x)], x)
  text[is.na(x)] <- "null"
  structure(if (is_single) text else paste0("[", paste(text, collapse = ","), "]"), class = "json")
}

plain_table <- function(table) {
  if (anyDuplicated(names(table))) {
    stop("Two columns of the data frame have the same name.", call. = FALSE)
  }
  columns <- lapply(table, plain_cells)
  if (is.character(attr(table, "row.names"))) columns[["_row"]] <- I(row.names(table))
  list(`$columns` = columns)
}

# Names make an object. A matrix or an array is nested by its first index.
plain <- function(x) {
  if (inherits(x, "mdpc_result")) {
    found <- attr(x, "remote")$found
    return(if (is.null(found)) plain(as.data.frame(x)) else list(`$json` = found))
  }
  if (is.function(x)) {
    stop("A function cannot be sent to mdpc. Use mdp_env() to step with one.", call. = FALSE)
  }
  if (is.data.frame(x)) {
    plain_table(x)
  } else if (length(dim(x)) > 1) {
    lapply(asplit(x, 1), plain)
  } else if (is.list(x) && length(x) == 0) {
    structure(list(), names = character())
  } else if (is.list(x) || !is.null(names(x))) {
    lapply(as.list(x), plain)
  } else {
    plain_cells(x, is_single = length(x) == 1)
  }
}

read_column <- function(column, rows, stream) {
  if (column$type == "text") {
    return(vapply(column$values, function(one) c(one, NA_character_)[1], ""))
  }
  if (column$type == "double") {
    cells <- readBin(stream, "double", rows, endian = "little")
    return(if (anyNA(cells)) replace(cells, is.na(cells), NA) else cells)
  }
  cells <- readBin(stream, "integer", rows, size = column$size, endian = "little")
  # The least number stands for an empty cell. In four bytes that is R's own NA.
  if (column$size < 4) cells[cells == -2^(8 * column$size - 1)] <- NA
  switch(column$type,
    integer = cells,
    logical = as.logical(cells),
    factor = structure(cells + 1L, levels = as.character(column$levels), class = "factor")
  )
}

frames_of <- function(answer) {
  stream <- rawConnection(answer$bytes)
  on.exit(close(stream))
  lapply(answer$frames, function(frame) {
    columns <- lapply(frame$columns, read_column, frame$rows, stream)
    names(columns) <- vapply(frame$columns, `[[`, "", "name")
    list2DF(columns, frame$rows)
  })
}
