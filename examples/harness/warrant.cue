// This file makes the directory a project, apart from the repository round it.
project: "greet"
