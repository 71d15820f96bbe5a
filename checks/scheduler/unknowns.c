#include "checks/scheduler/unknowns.h"

#define IN_GANG "the pod is one of a gang"

/* Labels and annotations. Kueue is not here, as it holds a pod back with a scheduling gate. */
static const struct {
    const char *key, *reason;
} group_marks[] = {
    {"scheduling.k8s.io/group-name", IN_GANG}, /* Volcano, kube-batch */
    {"scheduling.volcano.sh/group-name", IN_GANG},
    {"scheduling.volcano.sh/queue-name", IN_QUEUE},
    {"volcano.sh/queue-name", IN_QUEUE},
    {"scheduling.x-k8s.io/pod-group", IN_GANG}, /* scheduler-plugins */
    {"pod-group.scheduling.sigs.k8s.io", IN_GANG},
    {"pod-group.scheduling.sigs.k8s.io/name", IN_GANG},
    {"yunikorn.apache.org/task-group-name", IN_GANG},
    {"yunikorn.apache.org/queue", IN_QUEUE},
    {"pod-group-name", IN_GANG}, /* KAI */
    {"kai.scheduler/queue", IN_QUEUE},
    {"runai/queue", IN_QUEUE},
    {"gang.scheduling.koordinator.sh/name", IN_GANG},
    {"quota.scheduling.koordinator.sh/name", IN_QUEUE},
};

/* Those of 1.37 that a rule evaluates, or that have no bearing. Any other may have one. */
#define SPEC_FIELDS                                                                                \
    "volumes,initContainers,containers,ephemeralContainers,restartPolicy,"                         \
    "terminationGracePeriodSeconds,activeDeadlineSeconds,dnsPolicy,nodeSelector,"                  \
    "serviceAccountName,serviceAccount,automountServiceAccountToken,nodeName,hostNetwork,hostPID," \
    "hostIPC,shareProcessNamespace,securityContext,imagePullSecrets,hostname,subdomain,affinity,"  \
    "schedulerName,tolerations,hostAliases,priorityClassName,priority,dnsConfig,readinessGates,"   \
    "runtimeClassName,enableServiceLinks,preemptionPolicy,overhead,topologySpreadConstraints,"     \
    "setHostnameAsFQDN,os,hostUsers,schedulingGates,resourceClaims,resources,hostnameOverride,"    \
    "evictionResponders"
#define CONTAINER_FIELDS                                                                           \
    "name,image,command,args,workingDir,ports,envFrom,env,resources,resizePolicy,restartPolicy,"   \
    "restartPolicyRules,volumeMounts,volumeDevices,livenessProbe,readinessProbe,startupProbe,"     \
    "lifecycle,terminationMessagePath,terminationMessagePolicy,imagePullPolicy,securityContext,"   \
    "stdin,stdinOnce,tty"
#define AFFINITY_FIELDS "nodeAffinity,podAffinity,podAntiAffinity"

#define UNKNOWN_FIELD "the pod has a field that kubetape does not know"
/* From 1.35 a scheduler infers these from the spec, and looks for them in a node's
 * `status.declaredFeatures`. */
#define NEEDS_FEATURE "the pod needs a feature that a node must declare"

bool unknowns_are_absent(struct text object, const char *fields)
{
    JSON_MEMBERS (member, object)
        if (json_kind(member.value) != JSON_NULL && !text_in_list(member.key, fields))
            return false;
    return true;
}

static const char *group_among(struct text marks, const char *besides)
{
    JSON_MEMBERS (member, marks)
        ARRAY_EACH (mark, group_marks)
            if (text_is(member.key, mark->key) && !text_in_list(member.key, besides))
                return mark->reason;
    return NULL;
}

const char *unknowns_group(const struct object *pod, const char *besides)
{
    /* 1.35 has `workloadRef`, and 1.36 replaced it. */
    JSON_MEMBERS (member, pod->spec)
        if ((text_is(member.key, "workloadRef") || text_is(member.key, "schedulingGroup")) &&
            !json_is_empty(member.value))
            return IN_GANG;
    const char *reason = group_among(pod->labels, besides);
    return reason ? reason : group_among(pod->annotations, besides);
}

static const char *unknown_in_containers(struct text containers)
{
    JSON_ELEMENTS (container, containers) {
        if (!unknowns_are_absent(container.value, CONTAINER_FIELDS))
            return UNKNOWN_FIELD;
        if (json_find(json_get(container.value, "restartPolicyRules"), "action",
                      "RestartAllContainers")
                .size)
            return NEEDS_FEATURE;
        JSON_ELEMENTS (mount, json_get(container.value, "volumeMounts"))
            if (!json_is_empty(json_get(mount.value, "bindMountOptions")))
                return NEEDS_FEATURE;
    }
    return NULL;
}

const char *unknowns_in_spec(struct text spec)
{
    if (!unknowns_are_absent(spec, SPEC_FIELDS) ||
        !unknowns_are_absent(json_get(spec, "affinity"), AFFINITY_FIELDS))
        return UNKNOWN_FIELD;
    if (!json_is_empty(json_get(spec, "resourceClaims")))
        return "the pod has a resource claim";
    if (json_get_bool(spec, "hostNetwork") && text_is(json_get(spec, "hostUsers"), "false"))
        return NEEDS_FEATURE;
    const char *reason = unknown_in_containers(json_get(spec, "containers"));
    return reason ? reason : unknown_in_containers(json_get(spec, "initContainers"));
}
