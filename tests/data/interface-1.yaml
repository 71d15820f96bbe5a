# What the first release's commands took and gave.
#   flags     for each command, a line with all of its options
#   sessions  steps in order, each a command to `run` or a `request` to the session's `server`, on
#             which a client named "watcher" watches ConfigMaps
#   code      the exit code, or the status
#   members   the place and type of each that the JSON had; `values` are some of theirs
flags:
  serve: >-
    serve --load file --nodes 1 --simulate kubelet,gc,namespaces,volumes --simulate all --listen
    127.0.0.1:0 --kubeconfig-out k --fault hold --save t --history 1 -v --verbose --faults-file file
    --api-version 1.9 --seed 1 --as scheduler --as gc --checks alive --subject a --log l
    --scheduler-name n --grace 1s --deadline 1s --json -h
  replay: >-
    replay --speed 2 --speed max --from 1s --until 2025-01-01T00:00:00Z --paused --only-orphans
    --settle 1s --timeout 1m --listen 127.0.0.1:0 --kubeconfig-out k --fault hold --save t --history
    1 -v --verbose --faults-file file --api-version 1.34 --seed=1 --as gc --checks alive --subject a
    --log l --scheduler-name n --grace 1s --deadline 1s --json
  proxy: >-
    proxy --kubeconfig k --context c --read-only --poke --redact Pod:spec.a --drop-configmap-data
    --listen 127.0.0.1:0 --kubeconfig-out k --fault hold --save t --history 1 -v --verbose
    --faults-file file --seed 1 --as gc --checks alive --subject a --log l --scheduler-name n
    --grace 1s --deadline 1s --json
  test: >-
    test --list --quick --repeat 2 -j 1 --jobs 1 --shard 1/2 --patience 1.5 --expect file -o d
    --output d --junit j --tap --json --scheduler-name n --grace 1s --deadline 1s --api-version 1.18
    --seed 1
  explore: >-
    explore --as gc --faults none --faults legal,drop --runs 1 --duration 1m --max-findings 1
    --fault hold --from 1s --until 2s --only-orphans -j 1 --jobs 1 --shard 1/2 --patience 2 --expect
    file -o d --output d --json --scheduler-name n --grace 1s --deadline 1s --api-version 1.18
    --seed 1
  merge: merge -o d --output d --junit j --tap --json
  report: report -o f --output f
  record: >-
    record -o t --output t --kubeconfig k --context c --duration 1h --append --keep 1h --max-size
    2Gi --qps 5 --metrics 127.0.0.1:0 --resources pods --exclude nodes -n a,b --namespace a -l a=b
    --selector a=b --redact spec.a --drop-configmap-data --anonymise --key k
  tape log: >-
    tape log --diff --name 'a*' --from 1s --until end --resources pods --exclude nodes -n a
    --namespace a -l a=b --selector a=b
  tape export: >-
    tape export --at end --name a --from 1s --until 2s --resources pods --exclude nodes -n a
    --namespace a -l a=b --selector a=b
  tape cut: >-
    tape cut -o t --output t --salvage --name a --from 1s --until 2s --resources pods --exclude
    nodes -n a --namespace a -l a=b --selector a=b --redact spec.a --drop-configmap-data --anonymise
    --key k
  tape import: tape import -o t --output t --redact spec.a --drop-configmap-data --anonymise --key k
  fault add: fault add --faults-file file --kubeconfig k --context c --json
  fault list: fault list --kubeconfig k --context c --json
  fault step: fault step -n 1 --count 1 --kubeconfig k --context c --json
  fault remove: fault remove --kubeconfig k --context c --json
  fault clear: fault clear --kubeconfig k --context c --json
  clients: clients --kubeconfig k --context c --json
  requests: requests -n 1 --last 1 --kubeconfig k --context c --json
  checks: checks --kubeconfig k --context c --json
  player status: player status --kubeconfig k --context c --json
  player pause: player pause --kubeconfig k --context c --json
  player resume: player resume --kubeconfig k --context c --json
  player step: player step -n 1 --count 1 --kubeconfig k --context c --json
  player speed: player speed --kubeconfig k --context c --json
  snapshot save: snapshot save --kubeconfig k --context c --json
  snapshot list: snapshot list --kubeconfig k --context c --json
  snapshot remove: snapshot remove --kubeconfig k --context c --json
  reset: reset --kubeconfig k --context c --json
sessions:
  tapes:
    steps:
      - run: tape info data/format-1-outage.tape --json
        code: 0
        members: >-
          bytes=number closed=boolean cluster=string events=number eventsPerSecond=number
          filter=string folded=boolean format=number gaps=number kubernetes=string
          missed[].from=string missed[].reason=string missed[].resource=string missed[].until=string
          objects=number peakEventsPerSecond=number problems[]=string redacted[]=string
          resources.configmaps.added=number resources.configmaps.deleted=number
          resources.configmaps.modified=number resources.configmaps.objects=number
          resources.customresourcedefinitions.apiextensions.k8s.io.added=number
          resources.customresourcedefinitions.apiextensions.k8s.io.deleted=number
          resources.customresourcedefinitions.apiextensions.k8s.io.modified=number
          resources.customresourcedefinitions.apiextensions.k8s.io.objects=number
          resources.secrets.added=number resources.secrets.deleted=number
          resources.secrets.modified=number resources.secrets.objects=number seconds=number
          settings=string source=string start=string writing=boolean
      - run: tape info data/format-1-run.tape --json
        code: 0
        members: >-
          bytes=number closed=boolean events=number eventsPerSecond=number folded=boolean
          format=number gaps=number kubernetes=string missed=list objects=number
          peakEventsPerSecond=number problems=list redacted[]=string
          resources.namespaces.added=number resources.namespaces.deleted=number
          resources.namespaces.modified=number resources.namespaces.objects=number
          resources.nodes.added=number resources.nodes.deleted=number
          resources.nodes.modified=number resources.nodes.objects=number resources.pods.added=number
          resources.pods.deleted=number resources.pods.modified=number resources.pods.objects=number
          seconds=number source=string start=string verdict=string writing=boolean
      - run: tape export data/format-1.tape
        code: 0
        members: time=string type=string
      - run: tape verify data/format-1.tape
        code: 0
      - run: tape verify data/scenario-1.yaml
        code: 2
  suites:
    files:
      good.yaml: '{role: scheduler, steps: [{sync: pods}]}'
      bad.yaml: >-
        {role: scheduler, source: 'https://example.com', steps: [{fault: hold optional=yes},
        {expect: {pod: p, within: 1ms}}]}
      stuck.yaml: '{role: scheduler, steps: [{await: {pod: p, within: 1ms}}]}'
      needy.yaml: '{role: scheduler, needs: {extender: true}, steps: [{sync: pods}]}'
      known: 'bad # for now'
    steps:
      - run: test --list --json scheduler/node-recreated gc/cascade controllers/finished-job-reruns
        code: 0
        members: >-
          [].about=string [].advisory=boolean [].name=string [].slow=boolean [].source=string
      - run: test --json good.yaml bad.yaml stuck.yaml needy.yaml -- SCHEDULER
        code: 1
        values: {outcome: fail, results: [{outcome: pass}, {outcome: fail}, {outcome: inconclusive}, {outcome: skipped}]}
        members: >-
          counts.advisory=number counts.failed=number counts.fixed=number counts.inconclusive=number
          counts.known=number counts.passed=number counts.skipped=number cutShort=boolean
          outcome=string results[].advisory=boolean results[].failures[].check=string
          results[].failures[].message=string results[].failures[].story=list
          results[].faults[].fault=string results[].faults[].fired=number results[].known=boolean
          results[].log=string results[].name=string results[].outOfContract=boolean
          results[].outcome=string results[].reason=string results[].report=string
          results[].run=number results[].seconds=number results[].seed=number
          results[].source=string results[].tape=string seconds=number shard=number shards=number
      - run: test --expect known --shard 1/1 -o shard bad.yaml -- SCHEDULER
        code: 0
      - run: merge --json shard
        code: 0
        values: {counts: {known: 1}, outcome: pass}
        members: >-
          counts.advisory=number counts.failed=number counts.fixed=number counts.inconclusive=number
          counts.known=number counts.passed=number counts.skipped=number cutShort=boolean
          outcome=string results[].advisory=boolean results[].failures[].check=string
          results[].failures[].message=string results[].failures[].story=list
          results[].faults[].fault=string results[].faults[].fired=number results[].known=boolean
          results[].log=string results[].name=string results[].outOfContract=boolean
          results[].outcome=string results[].report=string results[].run=number
          results[].seconds=number results[].seed=number results[].source=string
          results[].tape=string seconds=number shard=number shards=number
      - run: test stuck.yaml -- SCHEDULER
        code: 3
      - run: test absent.yaml -- SCHEDULER
        code: 2
  verdicts:
    files:
      known: overcommit-after-node-loss
    steps:
      - run: >-
          replay full-node.tape --json --as scheduler --speed 10 --settle 200ms --save run.tape
          --checks alive,no-retry-loop,no-overcommit,no-bind-to-deleted-node,fitting-pod-binds
          --fault 'recreate-node name=a at=1s' -- SCHEDULER --bug forget-pods-of-deleted-node
        code: 1
        values: {failures: [{check: no-overcommit}], outcome: fail}
        members: >-
          failures[].check=string failures[].message=string failures[].story[].remark=string
          failures[].story[].seconds=number failures[].story[].text=string faults[].fault=string
          faults[].fired=number log=string name=string outOfContract=boolean outcome=string
          seconds=number seed=number summary.recording.bound=number summary.recording.left=number
          summary.subject.bound=number summary.subject.left=number
          summary.subject.longestSeconds=number summary.subject.medianSeconds=number tape=string
      - run: >-
          replay data/format-1.tape --json --as gc --checks owned-objects-survive,orphans-collected
          -- sh -c 'echo no'
        code: 3
        values: {outcome: inconclusive}
        members: >-
          failures=list faults=list log=string logTail[]=string name=string outOfContract=boolean
          outcome=string reason=string seconds=number seed=number summary.deletedByBoth=list
          summary.deletedBySubject=list summary.keptBySubject=list
      - run: >-
          explore full-node.tape --json --as scheduler --runs 1 --expect known --fault
          'recreate-node name=a at=1s' -- SCHEDULER --bug forget-pods-of-deleted-node
        code: 0
        values: {findings: [{name: overcommit-after-node-loss, status: known}]}
        members: >-
          cutShort=boolean findings[].foundAfter=number findings[].name=string findings[].run=number
          findings[].sightings=number findings[].status=string orders=number outcome=string
          runs.failed=number runs.inconclusive=number runs.passed=number seconds=number seed=number
          shard=number shards=number
      - run: >-
          serve -- sh -c 'test -f {kubeconfig} -a -f "$KUBECONFIG" -a -d {folder} -a {port} -gt 0 -a
          "{controllers}" = "*" && case {extender} in http*) ;; *) false; esac'
        code: 0
      - run: serve -- false
        code: 1
      - run: serve --fault hold -- true
        code: 3
  steering:
    server: serve
    steps:
      - request: GET /kubetape/v1
        code: 200
        values: {mode: serve}
        members: >-
          kubernetes=string kubetape=string mode=string revision=number seconds=number seed=number
      - request: PUT /kubetape/v1/snapshots/s
        code: 200
        members: name=string objects=number revision=number
      - request: GET /kubetape/v1/snapshots
        code: 200
        members: snapshots[].name=string snapshots[].objects=number snapshots[].revision=number
      - request: POST /kubetape/v1/faults
        body: {fault: hold client=watcher}
        code: 201
        values: {id: 1, state: active}
        members: >-
          fault=string fired=number id=number outOfContract=boolean state=string waiting=number
      - request: POST /kubetape/v1/faults
        body: {faults: [latency by=1ms verb=create count=1, gap at=9h]}
        code: 201
        members: >-
          faults[].fault=string faults[].fired=number faults[].id=number
          faults[].outOfContract=boolean faults[].state=string faults[].waiting=number
      - request: POST /api/v1/namespaces/default/configmaps
        body: {metadata: {name: a}}
        code: 201
      - request: POST /api/v1/namespaces/default/configmaps
        body: {metadata: {name: b}}
        code: 201
      - request: GET /kubetape/v1/faults
        code: 200
        values: {faults: [{state: active}, {state: spent}, {state: scheduled}]}
        members: >-
          faults[].fault=string faults[].fired=number faults[].id=number
          faults[].outOfContract=boolean faults[].state=string faults[].waiting=number
      - request: GET /kubetape/v1/faults/1
        code: 200
        members: >-
          fault=string fired=number id=number outOfContract=boolean state=string waiting=number
      - request: GET /kubetape/v1/clients
        code: 200
        members: >-
          clients[].client=string clients[].idleSeconds=number clients[].requests=number
          clients[].subject=boolean clients[].unanswered=number clients[].watches[].behind=number
          clients[].watches[].held=boolean clients[].watches[].lagSeconds=number
          clients[].watches[].namespace=string clients[].watches[].path=string
          clients[].watches[].request=number clients[].watches[].resource=string
          clients[].watches[].sent=number
      - request: >-
          GET
          /kubetape/v1/requests?after=0&last=9&client=test&verb=create&resource=configmaps&namespace=default&name=a
        code: 200
        members: >-
          newest=number requests[].client=string requests[].code=number requests[].fault=number
          requests[].id=number requests[].method=string requests[].milliseconds=number
          requests[].name=string requests[].namespace=string requests[].path=string
          requests[].resource=string requests[].subject=boolean requests[].summary=string
          requests[].time=string requests[].verb=string truncated=boolean
      - request: POST /kubetape/v1/faults/1/step
        body: {count: 1}
        code: 200
        values: {released: [ADDED configmaps/a], waiting: 1}
        members: released[]=string waiting=number
      - run: fault step 1 --json
        code: 0
        members: released[]=string waiting=number
      - run: fault step 1
        code: 3
      - request: DELETE /kubetape/v1/faults/1
        code: 200
        values: {state: ended}
        members: >-
          fault=string fired=number id=number outOfContract=boolean state=string waiting=number
      - request: DELETE /kubetape/v1/faults
        code: 200
        members: removed=number
      - request: POST /kubetape/v1/reset
        body: {snapshot: s}
        code: 200
        members: changes=number faultsRemoved=number revision=number
      - request: DELETE /kubetape/v1/snapshots/s
        code: 200
        members: name=string objects=number revision=number
      - request: GET /kubetape/v1/metrics
        code: 200
      - request: POST /kubetape/v1/faults
        body: {fault: no-such-kind}
        code: 400
        values: {details: {group: kubetape}, kind: Status}
        members: >-
          apiVersion=string code=number details.group=string kind=string message=string
          reason=string status=string
      - request: GET /kubetape/v1/faults/99
        code: 404
        members: >-
          apiVersion=string code=number details.group=string kind=string message=string
          reason=string status=string
      - request: PUT /kubetape/v1/faults
        code: 405
        members: >-
          apiVersion=string code=number details.group=string kind=string message=string
          reason=string status=string
      - request: GET /kubetape/v1/replay
        code: 409
        members: >-
          apiVersion=string code=number details.group=string kind=string message=string
          reason=string status=string
      - run: fault add hold --json
        code: 0
        values: {faults: [{id: 4}]}
        members: >-
          faults[].fault=string faults[].fired=number faults[].id=number
          faults[].outOfContract=boolean faults[].state=string faults[].waiting=number
      - run: fault list --json
        code: 0
        members: >-
          faults[].fault=string faults[].fired=number faults[].id=number
          faults[].outOfContract=boolean faults[].state=string faults[].waiting=number
      - run: fault remove 4 --json
        code: 0
        members: >-
          fault=string fired=number id=number outOfContract=boolean state=string waiting=number
      - run: fault clear --json
        code: 0
        members: removed=number
      - run: fault add recreate-node
        code: 3
      - run: fault add no-such-kind
        code: 2
      - run: clients --json
        code: 0
        members: >-
          clients[].client=string clients[].idleSeconds=number clients[].requests=number
          clients[].subject=boolean clients[].unanswered=number clients[].watches[].behind=number
          clients[].watches[].held=boolean clients[].watches[].lagSeconds=number
          clients[].watches[].namespace=string clients[].watches[].path=string
          clients[].watches[].request=number clients[].watches[].resource=string
          clients[].watches[].sent=number
      - run: requests verb=create --json
        code: 0
        members: newest=number requests=list truncated=boolean
      - run: snapshot save t --json
        code: 0
        members: name=string objects=number revision=number
      - run: snapshot list --json
        code: 0
        members: snapshots[].name=string snapshots[].objects=number snapshots[].revision=number
      - run: reset t --json
        code: 0
        members: changes=number faultsRemoved=number revision=number
      - run: snapshot remove t --json
        code: 0
        members: name=string objects=number revision=number
  playing:
    server: replay data/format-1-outage.tape --paused --as scheduler --subject watcher
    steps:
      - request: GET /kubetape/v1
        code: 200
        values: {mode: replay}
        members: >-
          kubernetes=string kubetape=string mode=string revision=number seconds=number seed=number
      - request: GET /kubetape/v1/checks
        code: 200
        values: {role: scheduler}
        members: >-
          checks[].check=string checks[].failed=boolean failures=list ready=boolean role=string
          waiting=boolean
      - request: GET /kubetape/v1/replay
        code: 200
        values: {state: paused}
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - request: POST /kubetape/v1/replay/step
        body: {count: 1}
        code: 200
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - request: POST /kubetape/v1/replay/speed
        body: {speed: max}
        code: 200
        members: events=number lengthSeconds=number positionSeconds=number speed=string state=string
      - request: POST /kubetape/v1/replay/speed
        body: {speed: 0.001}
        code: 200
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - request: POST /kubetape/v1/replay/resume
        code: 200
        values: {state: playing}
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - request: POST /kubetape/v1/replay/pause
        code: 200
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - run: checks --json
        code: 0
        members: >-
          checks[].check=string checks[].failed=boolean failures=list ready=boolean role=string
          waiting=boolean
      - run: player status --json
        code: 0
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - run: player step --json
        code: 0
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - run: player resume --json
        code: 0
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - run: player pause --json
        code: 0
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
      - run: player speed 2 --json
        code: 0
        members: events=number lengthSeconds=number positionSeconds=number speed=number state=string
