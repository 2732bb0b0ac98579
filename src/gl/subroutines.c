#include "gl/subroutines.h"

#include "gl/features.h"

/* Desktop GL only. */
enum { ACTIVE_SUBROUTINE_UNIFORMS = 0x8DE6, ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS = 0x8E47 };

static const GLenum stages[GLNN_STAGES] = {
    GL_VERTEX_SHADER,       GL_TESS_CONTROL_SHADER_EXT, GL_TESS_EVALUATION_SHADER_EXT,
    GL_GEOMETRY_SHADER_EXT, GL_FRAGMENT_SHADER,         GL_COMPUTE_SHADER};

/* Mesa refuses to count the locations of a stage that the program lacks, so the uniforms are counted first. */
static GLint count_locations(GLuint program, GLenum stage) {
  GLint count = 0;
  if (program != 0) glGetProgramStageiv(program, stage, ACTIVE_SUBROUTINE_UNIFORMS, &count);
  if (count > 0) glGetProgramStageiv(program, stage, ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS, &count);
  return count <= GLNN_MAX_SUBROUTINE_UNIFORMS ? count : 0;
}

void glnn_subroutines_save(glnn_subroutines *saved, GLuint program) {
  GLuint pipeline = program == 0 ? (GLuint)glnn_get_integer(GL_PROGRAM_PIPELINE_BINDING) : 0;
  for (size_t i = 0; i < GLNN_STAGES; i++) {
    GLint of_stage = (GLint)program;
    if (pipeline != 0) glGetProgramPipelineiv(pipeline, stages[i], &of_stage);
    saved->counts[i] = count_locations((GLuint)of_stage, stages[i]);
    for (GLint location = 0; location < saved->counts[i]; location++)
      glGetUniformSubroutineuiv(stages[i], location, &saved->chosen[i][location]);
  }
}

void glnn_subroutines_restore(glnn_subroutines *saved) {
  for (size_t i = 0; i < GLNN_STAGES; i++) {
    if (saved->counts[i] > 0) glUniformSubroutinesuiv(stages[i], saved->counts[i], saved->chosen[i]);
    saved->counts[i] = 0;
  }
}
