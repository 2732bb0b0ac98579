-- The operator set, with every operator defined.
require "glnn.ops.elementwise"
require "glnn.ops.conversion"
require "glnn.ops.custom"
require "glnn.ops.movement"
require "glnn.ops.indexing"
require "glnn.ops.pictures"
require "glnn.ops.products"
require "glnn.ops.reductions"
require "glnn.ops.tables"
require "glnn.ops.loops"
require "glnn.ops.updates"

return require "glnn.ops.registry"
