name: kubetape
description: Run kubetape's scenarios against a Kubernetes scheduler, garbage collector or controller.

inputs:
  suites:
    description: Suites, scenarios, files or folders, with spaces or newlines between them.
    required: true
  command:
    description: The program under test and its arguments. It is split at quotes and spaces, with no shell.
    required: true
  expect:
    description: A file that names the scenarios that are known to fail, one a line.
    default: ""
  quick:
    description: Whether to leave out the slow scenarios.
    default: "false"
  shard:
    description: I/N, to run the Ith of N shares.
    default: ""
  options:
    description: More options of `kubetape test`, such as --patience 2.
    default: ""
  output:
    description: The folder for junit.xml, and for the tape, log and report of each failure.
    default: results
  kubetape:
    description: A kubetape that is installed already. Without one, the action builds its own.
    default: ""

outputs:
  outcome:
    description: pass, fail, inconclusive, or error if the suite could not run.
    value: ${{ steps.run.outputs.outcome }}
  failed:
    description: The required scenarios that failed and were not expected to, with spaces between them.
    value: ${{ steps.run.outputs.failed }}
  results:
    description: The absolute path of the output folder.
    value: ${{ steps.run.outputs.results }}
  junit:
    description: The absolute path of the JUnit report.
    value: ${{ steps.run.outputs.junit }}

runs:
  using: composite
  steps:
    - name: Build kubetape
      if: inputs.kubetape == ''
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/tools/action/install"
    - name: Run the scenarios
      id: run
      shell: bash
      env:
        INPUT_SUITES: ${{ inputs.suites }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_QUICK: ${{ inputs.quick }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_KUBETAPE: ${{ inputs.kubetape }}
      run: exec "$GITHUB_ACTION_PATH/tools/action/run"
