# What `self` is in expressions.txt. Each field has its schema, and its value unless it is absent.
i: [{type: integer}, 7]
d: [{type: number}, 2]
yes_: [{type: boolean}, true]
s: [{type: string, maxLength: 20}, "Héllo, wörld"]
word: [{type: string, enum: [abc, abcdefghijklmnop]}, abc]
pattern: [{type: string, maxLength: 10}, "^a+("]
absent: [{type: string, maxLength: 8}]
nothing: [{type: string, maxLength: 8, nullable: true}, null]
blob: [{type: string, format: byte, maxLength: 16}, aGk=]
odd_blob: [{type: string, format: byte, maxLength: 16}, "+/8="]
day: [{type: string, format: date}, "2024-02-29"]
time: [{type: string, format: date-time}, "2024-02-29T23:30:00.250+02:00"]
wait: [{type: string, format: duration}, 1h30m]
long_wait: [{type: string, format: duration}, 2 days]
port: [{x-kubernetes-int-or-string: true, maxLength: 10}, 80]
share: [{x-kubernetes-int-or-string: true, maxLength: 10}, 25%]
free: [{x-kubernetes-preserve-unknown-fields: true}, {a: 1}]
open: [{type: object, x-kubernetes-preserve-unknown-fields: true}, {a: 1}]
namespace: [{type: string, maxLength: 4}, ns]
a-b.c/d__e: [{type: integer}, 1]
ints: [{type: array, maxItems: 6, items: {type: integer}}, [3, 1, 2, 3]]
none: [{type: array, maxItems: 6, items: {type: integer}}, []]
words: [{type: array, maxItems: 5, items: {type: string, maxLength: 9}}, [b, a, c]]
grid:
  - {type: array, maxItems: 3, items: {type: array, maxItems: 4, items: {type: integer}}}
  - [[1, 2], [], [3]]
sets:
  - type: array
    maxItems: 3
    items: {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: integer}}
  - [[1, 2], [2, 1], [2, 3]]
keyed:
  - type: array
    maxItems: 3
    items:
      type: array
      maxItems: 3
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [k]
      items:
        type: object
        required: [k]
        properties: {k: {type: string, maxLength: 3}, v: {type: integer}}
  - [[{k: a, v: 1}, {k: b}], [{k: b}, {k: a, v: 1}], [{k: b, v: 5}, {k: c}]]
labels:
  - {type: object, maxProperties: 4, additionalProperties: {type: string, maxLength: 30}}
  - {app: web, a-b: ""}
inner:
  - {type: object, properties: {next: {type: object, properties: {leaf: {type: integer}}}}}
  - {}
pod:
  - {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  - {apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b}}}
