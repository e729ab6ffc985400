\name{mdpc_result}
\alias{mdpc_result}
\alias{as.data.frame.mdpc_result}
\alias{plot.mdpc_result}
\alias{print.mdpc_result}
\alias{summary.mdpc_result}
\title{What a task gives}
\description{
A list of single values and tidy data frames, which \code{names} shows. Labels are factors. A table
that would have no rows is left out. It prints as the command does.

A table that may be large, such as a solution's \code{policy}, is fetched when it is first used. If the
process no longer has the work by then, as after \code{readRDS}, that is done again.
}
\usage{
\method{as.data.frame}{mdpc_result}(x, ...)
\method{summary}{mdpc_result}(object, ...)
\method{plot}{mdpc_result}(x, ...)
}
\arguments{
\item{x, object}{A task's result.}
\item{...}{Not used.}
}
\value{
\code{as.data.frame} gives the main table, such as a policy or a fit's estimates, and \code{summary}
the single values as one row. \code{plot} draws the chart of \code{solve}, \code{simulate},
\code{mdp_trade_off}, \code{mdp_fit} or \code{mdp_sweep} as an image. For an SVG file, give the task
\code{plot = "FILE.svg"}.
}
\examples{
best <- mdp_solve("std:fire")
head(as.data.frame(best))
plot(best)
}
