-- glnn.jobs: what a task does inside a job, for work of your own. Outside a job, each simply blocks or does nothing.
local jobs = require "glnn.base.jobs"

local public = {}

public.report = jobs.report
public.part = jobs.part
public.read = jobs.read
public.time_left = jobs.time_left
public.end_step = jobs.end_step
public.queue = require("glnn.task.queue").new

return public
