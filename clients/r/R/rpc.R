# JSON-RPC with the process. Each message is a header that gives its length, and then JSON.

# After an interrupt, work has this many seconds to hand back what it has reached.
WINDING_UP <- 5
POLL_MS <- 200
# In seconds. The console has one line rewritten, and a log gets one now and then.
LOG_EVERY <- 10

seconds <- function() proc.time()[[3]]

# Given text, processx would first search it for white space, which takes longer than decoding.
bytes_of <- function(base64) processx::base64_decode(charToRaw(base64))

send <- function(process, message) {
  json <- jsonlite::toJSON(
    c(list(jsonrpc = "2.0"), message),
    auto_unbox = TRUE, digits = NA, json_verbatim = TRUE, null = "null", na = "null"
  )
  body <- charToRaw(enc2utf8(json))
  left <- c(charToRaw(sprintf("Content-Length: %d\r\n\r\n", length(body))), body)
  # Half a message would spoil all that follow.
  suspendInterrupts(while (length(left) > 0) {
    left <- tryCatch(process$child$write_input(left), error = function(e) died(process))
    if (length(left) > 0) Sys.sleep(0.001)
  })
}

# Says whether anything more has come.
read_more <- function(process) {
  output <- process$child$get_output_connection()
  processx::poll(list(output), POLL_MS)
  suspendInterrupts({
    text <- processx::conn_read_chars(output)
    process$chunks[[length(process$chunks) + 1]] <- charToRaw(text)
    process$waiting <- process$waiting + nchar(text, "bytes")
  })
  if (!nzchar(text) && !processx::conn_is_incomplete(output)) died(process)
  nzchar(text)
}

# The next message, if all of it has come. Chunks are joined only then, so a long one is copied once.
take_message <- function(process) {
  if (process$waiting < process$needed) {
    return(NULL)
  }
  bytes <- unlist(process$chunks)
  process$chunks <- list(bytes)
  gap <- grepRaw("\r\n\r\n", bytes, fixed = TRUE)
  if (length(gap) == 0) {
    return(NULL)
  }
  size <- as.integer(sub("Content-Length: ", "", rawToChar(bytes[seq_len(gap - 1)]), fixed = TRUE))
  if (is.na(size)) died(process)
  end <- process$needed <- gap + 3 + size
  if (length(bytes) < end) {
    return(NULL)
  }
  stream <- rawConnection(bytes)
  on.exit(close(stream))
  readBin(stream, "raw", gap + 3)
  json <- rawToChar(readBin(stream, "raw", size))
  process$chunks <- list(readBin(stream, "raw", length(bytes) - end))
  process$waiting <- length(bytes) - end
  process$needed <- 1
  Encoding(json) <- "UTF-8"
  jsonlite::parse_json(json)
}

progress_line <- function() {
  width <- 0
  due <- 0
  function(text) {
    if (!isTRUE(getOption("mdpc.progress", TRUE))) {
      return()
    }
    if (interactive() && (nzchar(text) || width > 0)) {
      cat("\r", formatC(text, width = -width), if (!nzchar(text)) "\r", sep = "", file = stderr())
      width <<- nchar(text)
    } else if (nzchar(text) && seconds() >= due) {
      cat(text, "\n", sep = "", file = stderr())
      due <<- seconds() + LOG_EVERY
    }
  }
}

# The response to the last request, or NULL if it has not come by the deadline.
await <- function(process, deadline = Inf) {
  show <- progress_line()
  on.exit(show(""))
  while (is.null(process$response) && seconds() < deadline) {
    suspendInterrupts({
      message <- take_message(process)
      if (identical(message$method, "piece")) {
        process$pieces[[length(process$pieces) + 1]] <- bytes_of(message$params$bytes)
      }
      if (identical(message$id, process$count)) process$response <- message
    })
    if (identical(message$method, "progress")) show(message$params$text)
    if (is.null(message)) read_more(process)
  }
  process$response
}

wind_up <- function(process) {
  send(process, list(method = "$/cancelRequest", params = list(id = process$count)))
  tryCatch(await(process, seconds() + WINDING_UP), interrupt = function(e) NULL)
}

# Passes an interrupt on, with what was reached, so that it also ends any loop around the call.
interrupted <- function(result = NULL) {
  classes <- c("mdpc_interrupt", "interrupt", "condition")
  signalCondition(structure(list(message = "", result = result), class = classes))
  if (!interactive()) stop("Interrupted.", call. = FALSE)
  invokeRestart("abort")
}

# The codes are the command's exit statuses.
refuse <- function(trouble, ...) {
  kind <- if (trouble$code == 3) "mdpc_not_converged" else "mdpc_model_error"
  stop(errorCondition(trouble$message, ..., class = c(kind, "mdpc_error")))
}

diagnostics_of <- function(listed) {
  field <- function(name, empty) vapply(listed, function(own) c(own[[name]], empty)[1], empty)
  texts <- sapply(c("severity", "code", "message", "file"), field, NA_character_, simplify = FALSE)
  list2DF(c(texts, sapply(c("line", "column"), field, NA_integer_, simplify = FALSE)))
}

# With `keeps_interrupted`, work that was interrupted gives its answer, marked so.
request <- function(method, params, keeps_interrupted = FALSE, process = current_process()) {
  force(params)
  process$count <- process$count + 1L
  process$pieces <- list()
  process$response <- NULL
  # However this call is left, the process is not left at work on it.
  on.exit({
    if (is.null(process$response)) process$child$kill()
    process$pieces <- process$response <- NULL
  })
  is_interrupted <- FALSE
  response <- tryCatch(
    {
      send(process, list(id = process$count, method = method, params = params))
      await(process)
    },
    interrupt = function(e) {
      is_interrupted <<- TRUE
      wind_up(process)
    }
  )
  answer <- response[["result"]]
  if (is_interrupted && (is.null(answer) || !keeps_interrupted)) interrupted()
  if (!is.null(response$error)) {
    refuse(response$error, diagnostics = diagnostics_of(response$error$data))
  }
  if (!is.null(answer[["bytes"]])) {
    answer$bytes <- unlist(c(process$pieces, list(bytes_of(answer$bytes))))
  }
  if (is_interrupted) answer$interrupted <- TRUE
  answer
}
