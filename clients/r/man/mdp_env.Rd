\name{mdp_env}
\alias{mdp_env}
\title{Take a model's steps one at a time}
\description{
Runs the model as written, with decisions from your own code. It shows no hidden state and no unknown.
}
\usage{
mdp_env(model, ...)
}
\arguments{
\item{model}{From \code{\link{mdp_model}}.}
\item{...}{\code{params}, \code{truth}, \code{at} and \code{data}, as for \code{\link{mdp_simulate}}.
With \code{learns = TRUE}, each step also has the \code{beliefs}.}
}
\value{
A list of functions. \code{reset(seed)} begins a run and gives its state. \code{allowed()} lists the
decisions that may be taken. \code{step(action)} takes one, and gives the next \code{state}, the
\code{observations}, the objective's \code{reward}, all \code{rewards}, the step's \code{duration} and
\code{discount}, and whether the run has \code{ended}.
}
\examples{
fire <- mdp_env("std:fire")
fire$reset(seed = 1)
fire$step(list(treatment = "burn"))$state
}
