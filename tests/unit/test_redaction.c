/* What is masked in text and in objects, and what is not. In each sample, every secret and nothing
 * else has "Zq9" in it. */
#include "common/base/random.h"
#include "common/json/write.h"
#include "tape/redact.h"
#include "tests/unit/unit.h"

#define SECRET "Zq9"

/* A text, and the same with "#" for each mask. */
static const struct {
    const char *plain, *masked;
} findings[] = {
    /* URLs and DSNs */
    {"cannot reach postgres://app:Zq9@db/app, retrying",
     "cannot reach postgres://#@db/app, retrying"},
    {"redis://:Zq9@cache", "redis://#@cache"},
    {"amqp://u:Zq9/a#Zq9@Zq9@mq:5672/", "amqp://#@mq:5672/"},
    {"mongodb://u:Zq9@a:27017,b:27017/x", "mongodb://#@a:27017,b:27017/x"},
    {"https://Zq9@git.example.com/a.git", "https://#@git.example.com/a.git"},
    {"https://u:Zq9/Zq9@example.com/", "https://#@example.com/"},
    {"https://a.example/c?sv=1&sig=Zq9%3D&se=2", "https://a.example/c?sv=1&sig=#&se=2"},
    {"/health?key=Zq9&access_token=Zq9", "/health?key=#&access_token=#"},
    {"post https://hooks.example.com/services/Zq9/Zq9 now", "post https://hooks.example.com/# now"},
    {"exporter:Zq9@tcp(db:3306)/", "exporter:#@tcp(db:3306)/"},
    {"app:Zq9@db.example.com:3306/x", "app:#@db.example.com:3306/x"},
    {"jdbc:oracle:thin:app/Zq9@db:1521/x", "jdbc:oracle:thin:#@db:1521/x"},
    {"sqlplus app/Zq9@db:1521/x", "sqlplus app/#@db:1521/x"},
    {"Server=db;Uid=me;Pwd=Zq9 Zq9;Pooling=1", "Server=db;Uid=me;Pwd=#;Pooling=1"},
    {"AccountName=a;AccountKey=Zq9+/==;Suffix=b", "AccountName=a;AccountKey=#;Suffix=b"},
    {"host=db password='Zq9 Zq9' user=a", "host=db password='#' user=a"},
    {"jdbc:sqlserver://db:1;password=Zq9@Zq9 now", "jdbc:sqlserver://# now"},
    {"https://chat.example/api/webhooks/1/Zq9", "https://chat.example/#"},
    {"/a?to=redis%3A%2F%2F%3AZq9%40db&q=a%26token%3DZq9",
     "/a?to=redis%3A%2F%2F#%40db&q=a%26token%3D#"},
    {"bad \"amqp://me:Zq9 Zq9@mq/\": space", "bad \"amqp://#@mq/\": space"},
    {"got {\"a\":\"redis:\\/\\/me:Zq9@c\\/0\"}", "got {\"a\":\"redis:\\/\\/#@c\\/0\"}"},
    {"Pwd=Zq9 Zq9;Data Source=db", "Pwd=#;Data Source=db"},
    {"Driver=a;Pwd={Zq9;}}Zq9};Uid=me", "Driver=a;Pwd={#};Uid=me"},
    /* Encodings: of "password=Zq9Zq9", and of a longer text that ends so */
    {"echo cGFzc3dvcmQ9WnE5WnE5 | base64 -d", "echo # | base64 -d"},
    {"data:;base64,cGFzc3dvcmQ9WnE5WnE5", "data:;base64,#"},
    {"GET /state/cGFzc3dvcmQ9WnE5WnE5IQ now", "GET /state/# now"},
    {"a: |\n  IyBzZXR0aW5ncyBvZiBhCnBh\n  c3N3b3JkPVpxOVpxOQ==\nb: 1", "a: |\n  #\nb: 1"},
    {"data:,%7B%22token%22%3A%20%22Zq9%22%7D", "data:,#"},
    {"sent a=token%253A%2520%2522Zq9%2 and more", "sent a=# and more"},
    {"bad \"tokens:\\n  ann: Zq9\\n\": no", "bad \"#\": no"},
    {"{\\u0022token\\u0022:\\u0022Zq9\\u0022}", "#"},
    /* Sentences */
    {"login failed with password Zq9Zq9 for me", "login failed with password # for me"},
    {"the token is Zq9, the API key Zq9 and the password : Zq9",
     "the token is #, the API key # and the password : #"},
    /* Shells */
    {"PGPASSWORD=Zq9 psql -h db", "PGPASSWORD=# psql -h db"},
    {"export API_TOKEN=\"Zq9 \\\" Zq9\"; run", "export API_TOKEN=\"#\"; run"},
    {"run DB_PASS=Zq9\\ Zq9 now", "run DB_PASS=# now"},
    {"java -Xmx1g -Dtrust.storePassword=Zq9 -jar a", "java -Xmx1g -Dtrust.storePassword=# -jar a"},
    {"redis-server --requirepass Zq9 --port 1", "redis-server --requirepass # --port 1"},
    {"mysqladmin -h db -pZq9 ping", "mysqladmin -h db -p# ping"},
    {"curl -s -u me:Zq9 example.com", "curl -s -u # example.com"},
    {"sshpass -p Zq9 ssh a; mkdir -p b", "sshpass -p # ssh a; mkdir -p b"},
    {"run PASSWORD=${X:-Zq9} it", "run PASSWORD=#} it"},
    {"run TOKEN='Zq9'\\''Zq9 Zq9' now", "run TOKEN=# now"},
    {"run TOKEN=\"$A\"'Zq9 Zq9' now", "run TOKEN=# now"},
    {"run TOKEN=$'Zq9 Zq9' now", "run TOKEN=# now"},
    {"sh -c \"run TOKEN='Zq9'\" now", "sh -c \"run TOKEN='#'\" now"},
    {"curl -fsSu me:Zq9 example.com", "curl -fsSu # example.com"},
    {"run SECRET_STAGING=word BOT_TOKEN_CHAT=word", "run SECRET_STAGING=# BOT_TOKEN_CHAT=#"},
    {"run PASS_DEFAULT=word PASSWORD_LOGIN=word", "run PASS_DEFAULT=# PASSWORD_LOGIN=#"},
    {"submit --conf spark.executorEnv.A=Zq9 a", "submit --conf spark.executorEnv.A=# a"},
    {"run TOKEN=Zq9'Zq9 Zq9' now", "run TOKEN=# now"},
    {"docker run -e A=Zq9 --env=B='Zq9 Zq9' a", "docker run -e A=# --env=B='#' a"},
    /* JSON that is not all of the text */
    {"sent {\"password\":\"Zq9\",\"a\":1}", "sent {\"password\":\"#\",\"a\":1}"},
    {"sent {\"apiKey\" : \"Zq9\"", "sent {\"apiKey\" : \"#\""},
    {"sent \"{\\\"token\\\":\\\"Zq9\\\"}\"", "sent \"{\\\"token\\\":\\\"#\\\"}\""},
    {"got {'client_secret': 'Zq9'}", "got {'client_secret': '#'}"},
    {"got map[password:Zq9 user:a]", "got map[password:# user:a]"},
    /* YAML */
    {"db:\n  password: Zq9 Zq9\n  port: 1\n", "db:\n  password: #\n  port: 1\n"},
    {"- token: 'Zq9''Zq9'\r\n- a: b", "- token: '#'\r\n- a: b"},
    {"secret: |-\n  Zq9\n\n  Zq9\nnext: 1", "secret: |-\n  #\nnext: 1"},
    {"passwords:\n  - Zq9\n  - Zq9\nnext: 1", "passwords:\n  #\nnext: 1"},
    {"passwords:\n- Zq9\n- Zq9\nnext: 1", "passwords:\n#\nnext: 1"},
    {"a: {user: me, password: Zq9, b: 1}", "a: {user: me, password: #, b: 1}"},
    {"\"password\": plain Zq9\n", "\"password\": #\n"},
    {"- name: DB_PASSWORD\n  value: Zq9", "- name: DB_PASSWORD\n  value: #"},
    {"user:\n  client-key-data: Zq9\n", "user:\n  client-key-data: #\n"},
    {"- value: Zq9\n  name: API_TOKEN\n- name: A", "- value: #\n  name: API_TOKEN\n- name: A"},
    {"- name: token\n  type: a\n  default: Zq9", "- name: token\n  type: a\n  default: #"},
    {"token: # of ours\n  Zq9\nnext: 1", "token: # of ours\n  #\nnext: 1"},
    {"token: Zq9\n  Zq9\nnext: 1", "token: #\nnext: 1"},
    {"token: Zq9\", Zq9)\nnext: 1", "token: #\nnext: 1"},
    {"token: |2-\n  Zq9\nnext: 1", "token: |2-\n  #\nnext: 1"},
    {"passwords:\n  ann: Zq9\nport: 1\n", "{\"passwords\":{\"ann\":\"#\"},\"port\":1}"},
    {"a: &a 1\ntokens:\n  ann: Zq9\nb: *a", "a: &a 1\ntokens:\n  #\nb: *a"},
    /* INI and its kin */
    {"[secrets]\nann = Zq9\n[other]\nann = A1", "[secrets]\nann = #\n[other]\nann = A1"},
    {"tokens = {\n  ann = \"Zq9\"\n}\na = 1", "tokens = {\n  #\n}\na = 1"},
    {"password = Zq9\\\n  Zq9\na = 1", "password = #\na = 1"},
    {"<add value=\"Zq9\" key=\"Token\"/>", "<add value=\"#\" key=\"Token\"/>"},
    {"ldap.bindpw = Zq9", "ldap.bindpw = #"},
    {"secret = <<-END\n  Zq9\n  ENDZq9\n  END\na = 1", "secret = <<-END\n  #\n  END\na = 1"},
    {"put(\"db.password\", \"Zq9\");", "put(\"db.password\", \"#\");"},
    {"<p><name>a.token</name>\n<value>Zq9</value></p>",
     "<p><name>a.token</name>\n<value>#</value></p>"},
    {"<entry key=\"secret\">Zq9</entry>", "<entry key=\"secret\">#</entry>"},
    {"<s:Password a=\"b\">Zq9</s:Password>", "<s:Password a=\"b\">#</s:Password>"},
    {"<token><![CDATA[Zq9<Zq9]]></token>", "<token><![CDATA[#]]></token>"},
    {"user me on >Zq9 ~*", "user me on ># ~*"},
    {"[db]\npassword = Zq9 Zq9\nport = 1", "[db]\npassword = #\nport = 1"},
    {"a=1\ndb.password=Zq9 Zq9\nb=2", "a=1\ndb.password=#\nb=2"},
    {"tokens = [\n\"Zq9\",\n\"Zq9\"]", "tokens = #"},
    {"aws_secret_access_key=Zq9", "aws_secret_access_key=#"},
    {"$c['password'] => 'Zq9';", "$c['password'] => '#';"},
    {"token = \"\"\"Zq9\nZq9\"\"\"", "token = \"\"\"#\"\"\""},
    {"<db><password>Zq9</password></db>", "<db><password>#</password></db>"},
    {"<add key=\"ApiKey\" value=\"Zq9\"/>", "<add key=\"ApiKey\" value=\"#\"/>"},
    {"port 1\nrequirepass Zq9Zq9\n", "port 1\nrequirepass #\n"},
    {"CREATE USER a IDENTIFIED BY 'Zq9';", "CREATE USER a IDENTIFIED BY '#';"},
    {"machine a.example login me password Zq9", "machine a.example login me password #"},
    /* Headers */
    {"Authorization: Basic Zq9==\nAccept: a", "Authorization: #\nAccept: a"},
    {"curl -H 'X-Api-Key: Zq9' a", "curl -H 'X-Api-Key: #' a"},
    {"curl -H \"Authorization: token Zq9\" a", "curl -H \"Authorization: #\" a"},
    {"Authorization=Bearer Zq9", "Authorization=#"},
    {"proxy_set_header Authorization \"Bearer Zq9\";", "proxy_set_header Authorization \"#\";"},
    {"refused Bearer Zq9Zq9 at once", "refused Bearer # at once"},
    {"Cookie: a=Zq9; b=Zq9", "Cookie: #"},
    /* What is known by its shape */
    {"a\n-----BEGIN EC PRIVATE KEY-----\nZq9\n-----END EC PRIVATE KEY-----\nb", "a\n#\nb"},
    {"cut short: -----BEGIN PGP PRIVATE KEY BLOCK-----\nZq9", "cut short: #"},
    {"bad eyJZq9aaaaaaaa.eyJZq9aaaaa.Zq9.", "bad #."},
    {"with ghp_Zq9aaaaaaaaaaaaaaaaaaaaa set", "with # set"},
    {"admin:$apr1$Zq9$Zq9", "admin:#"},
    {"Private-Lines: 2\nZq9\nZq9\nPrivate-MAC: 1", "Private-Lines: #\nPrivate-MAC: 1"},
    /* Commands and variables that Kubernetes repeats */
    {"a.env[2].value: Invalid value: \"Zq9\": no", "a.env[2].value: Invalid value: \"#\": no"},
    {"bad: a.token: Unsupported value: \"Zq9\": no", "bad: a.token: Unsupported value: \"#\": no"},
    {"has {Name: \"A\", Value: \"Zq9\"}", "has {Name: \"A\", Value: \"#\"}"},
    {"has v1.EnvVar{Name:A,Value:Zq9,} twice", "has v1.EnvVar{#} twice"},
    {"pod updates may not change fields but a\n@@ -1 +1 @@\n-  \"Zq9\",\n",
     "pod updates may not change fields but a\n#\n"},
    {"ExecSync 1f 'run Zq9' failed", "ExecSync 1f '#' failed"},
    {"Exec lifecycle hook ([run Zq9]) for Container \"a\"",
     "Exec lifecycle hook ([#]) for Container \"a\""},
    {"probe failed: command \"run Zq9\" timed out", "probe failed: command \"#\" timed out"},
};

static const char *const harmless_texts[] = {
    "0/3 nodes are available: 1 node(s) had untolerated taint {example.com/token: true}.",
    "MountVolume.SetUp failed for volume \"db-password\" : secret \"db\" not found",
    "failed to fetch token: serviceaccounts \"a\" is forbidden",
    "couldn't find key password in Secret default/db",
    "Successfully assigned default/reset-password to worker-1",
    "User \"oidc:alice@example.com\" cannot list resource \"secrets\"",
    "User \"system:serviceaccount:kube-system:token-cleaner\" is forbidden",
    "Pulled \"registry.example:5000/a/token:1.2@sha256:0123456789abcdef\" in 1.2s",
    "docker-pullable://nginx:1.2@sha256:0123456789abcdef",
    "ssh://git@example.com/a.git and git@example.com:a/b.git",
    "https://example.com:8443/users/me@example.com?page=2",
    "http://[::1]:8080/a@b",
    "arn:aws:secretsmanager:eu-west-1:1:secret:db-a1",
    "--password-file=/etc/a --token-ttl=1h -Dpassword.length=8 --tls-secret=default/web",
    "PASSWORD=$(DB_PASSWORD) TOKEN=${TOKEN} SECRET=$SECRET --use-token=true",
    "self.token == 'a' || has(self.password) ? self.secret : ''",
    "proxy_pass http://backend;",
    "https://example.com/webhooks/validate?timeout=1s",
    "taint{key=~\"A1|B2\"}",
    "secret:\n  secretName: web-tls\nautomountServiceAccountToken: false\n",
    "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n",
    "Basic authentication is off, and a Bearer token is required",
    "fastcgi_pass php:9000;\ngrpc_pass backend;\n",
    "max_tokens: 4096\ncache.key=users\nTOKEN_REFRESH=30s\n",
    "# ours\npassword:\n  name: db\n  key: password\n",
    "spec.replicas: Invalid value: -1: no, env[0].name: Invalid value: \"1\": no",
    "http://example.com:80 is down, tell me@example.com",
    "echo aGVsbG8sIGhlbGxvLCB3b3JsZA== to /a%20b?c=%7B%22d%22%3A1%7D at 100%",
    "want <password> or <token>, and one of [\"password\", \"user\"]",
    "printf \"a:\\n  b: \\\"c\\\"\\n\" >C:\\new\\users\\u00",
    "2025-01-31T12:00:00Z fe80::1 10.0.0.1:53",
};

/* In these, ' stands for ". */
static const char *const secret_objects[] = {
    "{'containers':[{'command':['Zq9'],'args':['Zq9'],'env':[{'name':'A','value':'Zq9'}]}]}",
    "{'lifecycle':{'preStop':{'exec':{'command':['Zq9']}}}}",
    "{'env':{'A':'Zq9','name':'Zq9','MAIL_FROM':'Zq9','NODE_LABELS':'Zq9'}}",
    "{'extraEnvVars':['A=Zq9','Zq9=='],'environment':'A=Zq9'}",
    "{'extraArgs':{'a':'Zq9'},'cmd':'Zq9','script':'Zq9','arguments':[{'value':['Zq9']}]}",
    "{'kind':'ConfigMap','data':{'a':'Zq9','name':'Zq9'},'binaryData':{'b':'Zq9='}}",
    "{'data':{'a':'Zq9'},'kind':'ConfigMap'}",
    "{'kind':'ConfigMapList','items':[{'data':{'a':'Zq9'}}]}",
    "{'kind':'SecretList','items':[{'data':{'a':'Zq9'}}]}",
    "{'kind':'ConfigMap','metadata':{'annotations':{'a':'{\\'data\\':{\\'a\\':\\'Zq9\\'}}'}}}",
    "{'kind':'Secret','metadata':{'annotations':{'a':'Zq9Zq9Zq9'}},'data':{'a':'WnE5WnE5WnE5'}}",
    "{'patch':[{'op':'add','path':'/spec/containers/0/args/-','value':'Zq9'}]}",
    "{'a':'[{\\'args\\':[\\'Zq9\\']}]'}",
    "{'a':'{\\'\\\\u0065nv\\': [{\\'value\\': \\'Zq9\\'}]}'}",
    "{'a':'spec:\\n  env:\\n  - name: A\\n    value: Zq9 # or Zq9\\n'}",
    "{'a':'kind: ConfigMap\\ndata: {a: Zq9}\\n---\\nkind: Secret\\ndata: {a: Zq9}\\n'}",
    "{'a':'{{ if .a }}\\nargs:\\n- Zq9\\n{{ end }}'}",
    "{'a':'x: &x Zq9\\nargs: [*x]'}",
    "{'a':'- op: add\\n  path: /data/a\\n  value: Zq9'}",
    "{'message':'cannot apply {\\'spec\\':{\\'args\\':[\\'Zq9\\']}} to a'}",
    "{'message':'invalid: Container{Name:a,Args:[Zq9],}'}",
    "{'fieldsV1':{'f:args':{'v:\\'Zq9\\'':{}}}}",
    "{'fieldsV1':{'f:env':{'k:{\\'value\\':\\'Zq9\\'}':{}}}}",
    "{'fieldsV1':{'f:spec':{'f:a':{'k:{\\'url\\':\\'http://a:Zq9@b\\'}':{'.':{}}}}}}",
    "{'password':'Zq9','adminPassword2':'Zq9','secretAccessKey':'Zq9','APIKey':'Zq9','pwd':'Zq9'}",
    "{'example.com/api-token':'Zq9','clientSecret':'Zq9'}",
    "{'password_of_admin':'Zq9','tls.key':'Zq9'}",
    "{'credentials':{'admin':'Zq9'},'apiKeys':['Zq9'],'token':{'value':'Zq9'}}",
    "{'datadog':{'key':'Zq9Zq9'},'auth':'Zq9','webhookUrl':'https://example.com/Zq9'}",
    "{'headers':[{'name':'X-Api-Key','value':'Zq9'}],'a':[{'key':'password','value':'Zq9'}]}",
    "{'mountOptions':['password=Zq9'],'flags':['--token','Zq9'],'a':['mysql','-pZq9']}",
    "{'annotations':{'kubernetes.io/change-cause':'kubectl set env deploy/a A=Zq9'}}",
    "{'configMaps':[{'data':{'a':'Zq9'}}],'secret':{'data':{'a':'a Zq9'}}}",
    "{'from':{'password':'Zq9'}}",
    "{'apiKeys':{'admin':{'value':'Zq9'}},'userKey':'Zq9'}",
    "{'cloneFrom':{'token':'a Zq9','apiKey':'a Zq9'},'dbRef':{'name':'a','password':'a Zq9'}}",
    "{'apiKey':'a Zq9','clusterRef':{'name':'a'}}",
    "{'accessKeys':[{'name':'a','key':'Zq9'}],'b':{'name':'a','key':'Zq9aaaaaaaaaaaaaaaaaaaaa'}}",
    "{'secrets':[{'name':'a','value':'a Zq9'},{'key':'a','value':'a Zq9'}]}",
    "{'a':[{'name':'token','default':'Zq9'},{'name':'token','stringValue':'Zq9'}]}",
    "{'a':[{'optionKey':'Password','optionValue':'Zq9'},{'header':'Cookie','value':'Zq9'}]}",
    "{'passwordOfHost':'Zq9','tokenForUrl':'Zq9','passwordDefault':'Zq9','adminpw':'Zq9'}",
    "{'token':{'default':'Zq9'},'passwords':{'user':'Zq9'},'secretData':{'url':'Zq9'}}",
    "{'spec':{'selector':{'password':'Zq9'},'labels':{'token':'a Zq9'}}}",
    "{'envVarsOverride':{'A':'Zq9'},'commandOverrides':['Zq9'],'argsList':['Zq9'],'exec':['Zq9']}",
    "{'conf':{'a.driverEnv.b':'Zq9'},'parameters':[{'name':'web.env.A','value':'Zq9'}]}",
    "{'configMap':{'a':'Zq9'},'extraConfigMapData':{'name':'Zq9'},'literals':['A=Zq9']}",
    "{'kind':'ClusterSecret','data':{'a':'Zq9'},'env':[{'NAME':'Zq9'}]}",
    "{'image':'me:Zq9@example.com/a@sha256:0a','name':'me:Zq9@db','hostName':'me:Zq9@db:1'}",
    "{'openAPIV3Schema':{'properties':{'a':{'items':{'default':'redis://:Zq9@a'}}}}}",
    "{'openAPIV3Schema':{'properties':{'password':{'default':'Zq9'}}}}",
    "{'a':'apiKeys:\\n- name: a\\n  key: Zq9\\n','b':'- {value: Zq9, name: db-password}'}",
    "{'a':'credentials: # ours\\n  ann: Zq9\\n','b':'sent {\\'tokens\\':{\\'ann\\':\\'Zq9\\'}}'}",
    "{'a':'extra-args:\\n  a: Zq9\\n','b':'configMap:\\n  a: Zq9\\n'}",
    "{'from':{'credentials':{'a':'a Zq9'}},'tokenFrom':{'value':'Zq9'},'passwordSource':'Zq9'}",
    "{'a':[{'id':'token','value':'Zq9'},{'name':'token','content':'Zq9'}]}",
    "{'configMaps':{'a':{'b':'Zq9'}},'configMap':{'name':'a','b.yaml':'Zq9'}}",
    "{'kind':'A','name':'https://me:Zq9@a'}",
    "{'mirrors':{'https://a:Zq9@example.com':{}}}",
};

static const char *const harmless_objects[] = {
    "{'metadata':{'name':'system:password:reader','labels':{'token':'A_1','command':'b'}}}",
    "{'selector':{'matchLabels':{'secret':'a'}}}",
    "{'matchExpressions':[{'key':'token','values':['A']}]}",
    "{'nodeSelector':{'example.com/password':'A1'},'status':{'selector':'app=a,token=B1'}}",
    "{'tolerations':[{'key':'example.com/secret','value':'A1'}],'taints':[{'key':'GPU_A'}]}",
    "{'topologyKey':'example.com/Rack_1','matchLabelKeys':['Pod_Hash'],'topologyKeys':['Zone_1']}",
    "{'hard':{'secrets':'10','count/secrets':'1000'},'requests':{'example.com/token':'1'}}",
    "{'env':[{'name':'PASSWORD','valueFrom':{'secretKeyRef':{'name':'a','key':'DB_PASS'}}}]}",
    "{'envFrom':[{'prefix':'A_','secretRef':{'name':'a'}}],'imagePullSecrets':[{'name':'a'}]}",
    "{'secret':{'secretName':'a','defaultMode':4200,'items':[{'key':'DB_PASS','path':'a'}]}}",
    "{'serviceAccountToken':{'audience':'a','path':'token','expirationSeconds':3607}}",
    "{'passwordSecret':{'name':'a','key':'B_1'},'existingSecret':'db','secrets':['a','b']}",
    "{'csi.storage.k8s.io/provisioner-secret-name':'${pvc.name}','example.com/auth-secret':'a'}",
    "{'tokenUrl':'https://a/token','passwordFile':'/a','maxTokens':4096,'secretStore':'vault'}",
    "{'image':'example/password:V1','environment':'staging','data':{'a':'b'}}",
    "{'openAPIV3Schema':{'properties':{'password':{'pattern':'a'},'args':{'type':'array'}}}}",
    "{'annotations':{'leader':'{\\'holderIdentity\\': \\'a\\'}\\n','a':'env: staging\\n'}}",
    "{'fieldsV1':{'f:spec':{'f:env':{'k:{\\'name\\':\\'TOKEN\\'}':{'.':{},'f:value':{}}}}}}",
    "{'secretKey':'DB_PASS','remoteRef':{'key':'a/Db2'},'existingSecretKey':'a'}",
    "{'webhook':{'caBundle':'QUJD1A==','service':{'path':'/A1'},'versions':['v1']}}",
    "{'subjects':[{'kind':'User','name':'ldap:Alice2@corp'}]}",
    "{'disruptedPods':{'reset-password':'2025-01-31T12:00:00Z'},'podFixed':{'a/token':'5Mi'}}",
    "{'capacity':{'tokens':{'value':'5Mi'}},'secretQuota':'5Mi','continueToken':'a'}",
    "{'annotations':{'container.apparmor.security.beta.kubernetes.io/api-token':'unconfined'}}",
    "{'tokenSecret':{'name':'','key':'the-token'},'token':{'key':'Token_1','optional':true}}",
    "{'secrets':[{'name':'a','key':'username'}],'apiKeys':[{'name':'a','key':'api-key'}]}",
    "{'authRef':{'name':'a','password':'db-password','secretKey':'b'},'from':{'secret':'a'}}",
    "{'devices':[{'attributes':{'license':{'string':'B2'}}}]}",
    "{'devices':[{'basic':{'attributes':{'a.example/token':{'string':'B2'}}}}]}",
    "{'kind':'Service','spec':{'selector':{'password':'a'}}}",
    "{'volumes':[{'configMap':{'name':'a','defaultMode':420,'items':[{'key':'a','path':'b'}]}}]}",
    "{'metricName':'tokens','targetValue':'100m','default':{'a/token':'1'}}",
    "{'metadata':{'name':'ldap:Alice2@corp'},'resourceNames':['ldap:Alice2@corp']}",
    "{'openAPIV3Schema':{'properties':{'default':{'description':'redis://a:b@c'}}}}",
    "{'kind':'ConfigMap','data':{'empty':''},'immutable':true}",
};

static struct redactor *new_redactor(void)
{
    static const struct redaction_options options = {.masks_values = true};
    struct error error;
    struct redactor *redactor = redactor_new(&options, &error);
    assert_non_null(redactor);
    return redactor;
}

/* The caller frees it. It also checks that masking again, with another key, changes nothing. */
static char *masked_object(struct text object)
{
    struct redactor *first = new_redactor();
    struct redactor *second = new_redactor();
    char *once = text_copy(redactor_apply(first, object));
    AUTO_FREE char *twice = text_copy(redactor_apply(second, text_of(once)));
    redactor_free(first);
    redactor_free(second);
    struct error error;
    assert_true(json_validate(&(struct text){once, strlen(once)}, &error));
    assert_string_equal(once, twice);
    return once;
}

/* With "#" for each mask. The caller frees it. */
static char *masked_text(const char *text)
{
    enum { MASK_SIZE = 24 };
    AUTO_BUFFER object = {0};
    json_write(&object, "{'message':%s}", text);
    AUTO_FREE char *masked = masked_object(buffer_text(&object));
    AUTO_FREE char *message = json_get_string(text_of(masked), "message");
    struct buffer shown = {0};
    for (struct text rest = text_of(message); rest.size;) {
        bool is_mask = holds_mask((struct text){rest.data, MIN(rest.size, MASK_SIZE)});
        buffer_append(&shown, is_mask ? TEXT("#") : (struct text){rest.data, 1});
        rest = text_from(rest, is_mask ? MASK_SIZE : 1);
    }
    return buffer_take(&shown);
}

static char *with_double_quotes(const char *sample)
{
    char *json = string_copy(sample);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

TEST(credentials_are_found_in_text)
{
    AUTO_BUFFER wrong = {0};
    ARRAY_EACH (finding, findings) {
        AUTO_FREE char *masked = masked_text(finding->plain);
        if (!string_equal(masked, finding->masked))
            buffer_printf(&wrong, "\n%s", masked);
    }
    assert_string_equal(buffer_string(&wrong), "");
}

TEST(other_text_stays)
{
    AUTO_BUFFER wrong = {0};
    ARRAY_EACH (text, harmless_texts) {
        AUTO_FREE char *masked = masked_text(*text);
        if (!string_equal(masked, *text))
            buffer_printf(&wrong, "\n%s", masked);
    }
    assert_string_equal(buffer_string(&wrong), "");
}

TEST(values_are_masked_in_every_shape)
{
    AUTO_BUFFER wrong = {0};
    ARRAY_EACH (sample, secret_objects) {
        AUTO_FREE char *json = with_double_quotes(*sample);
        AUTO_FREE char *masked = masked_object(text_of(json));
        if (strstr(masked, SECRET))
            buffer_printf(&wrong, "\n%s", masked);
    }
    assert_string_equal(buffer_string(&wrong), "");
}

TEST(what_controllers_decide_by_stays)
{
    AUTO_BUFFER wrong = {0};
    ARRAY_EACH (sample, harmless_objects) {
        AUTO_FREE char *json = with_double_quotes(*sample);
        AUTO_FREE char *masked = masked_object(text_of(json));
        if (!string_equal(masked, json))
            buffer_printf(&wrong, "\n%s", masked);
    }
    assert_string_equal(buffer_string(&wrong), "");
}

TEST(a_number_is_masked_by_a_number)
{
    AUTO_FREE char *masked =
        masked_object(TEXT("{\"env\":{\"A\":12345,\"B\":12345},\"pin\":12345}"));
    int64_t mask = json_get_integer(text_of(masked), "env.A", 0);
    assert_in_range(mask, 1000000000, INT32_MAX);
    assert_int_equal(json_get_integer(text_of(masked), "env.B", 0), mask);
    assert_int_equal(json_get_integer(text_of(masked), "pin", 0), mask);
}

TEST(kept_settings_lose_only_their_credentials)
{
    struct redaction_options options = {.masks_values = true};
    options.kept_paths = (string_list){.items = (char *[]){"*"}, .count = 1};
    struct error error;
    struct redactor *redactor = redactor_new(&options, &error);
    AUTO_FREE char *harmless = with_double_quotes(
        "{'kind':'ConfigMap','data':{'MAX_TOKENS':'4096','forgot-password.html':'<p>Hi</p>',"
        "'password-policy.yaml':'min: 8'},'env':[{'name':'TOKEN_TTL','value':'1h'},"
        "{'name':'OUTPUT_TOKENS','value':2048},{'name':'CACHE_KEY','value':'users'}]}");
    AUTO_FREE char *kept = text_copy(redactor_apply(redactor, text_of(harmless)));
    AUTO_FREE char *secret = with_double_quotes(
        "{'kind':'ConfigMap','data':{'a':'credentials:\\n  ann: Zq9\\nargs: [stays]\\n'},"
        "'env':[{'name':'TOKEN_CHAT','value':'a Zq9'},{'name':'A','default':'password=Zq9'}]}");
    AUTO_FREE char *masked = text_copy(redactor_apply(redactor, text_of(secret)));
    redactor_free(redactor);
    assert_string_equal(kept, harmless);
    assert_null(strstr(masked, SECRET));
    assert_non_null(strstr(masked, "stays"));
}

TEST(plain_text_needs_no_key)
{
    AUTO_FREE char *log = redact_credentials("dial redis://:Zq9@a\ngot cGFzc3dvcmQ9WnE5WnE5\n");
    assert_string_equal(log,
                        "dial redis://masked000000000000000000@a\ngot masked000000000000000000\n");
    AUTO_FREE char *harmless = redact_credentials("args: [a]\n");
    assert_string_equal(harmless, "args: [a]\n");
}

/* Lines of the samples, in any order and cut anywhere. */
TEST(masking_twice_changes_nothing)
{
    static const char *const joints[] = {"", " ", "\n", ",", ";", "\"", "=", ":"};
    uint64_t random = 1;
    for (int round = 0; round < 3000; round++) {
        AUTO_BUFFER text = {0};
        for (int part = 0; part < 3; part++) {
            struct text sample = text_of(findings[random_next(&random) % COUNT(findings)].plain);
            if (round % 2)
                sample = text_from(sample, random_next(&random) % (sample.size + 1));
            buffer_append(&text, sample);
            buffer_add(&text, joints[random_next(&random) % COUNT(joints)]);
        }
        free(masked_text(buffer_string(&text)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_are_found_in_text),
        cmocka_unit_test(other_text_stays),
        cmocka_unit_test(values_are_masked_in_every_shape),
        cmocka_unit_test(what_controllers_decide_by_stays),
        cmocka_unit_test(a_number_is_masked_by_a_number),
        cmocka_unit_test(kept_settings_lose_only_their_credentials),
        cmocka_unit_test(plain_text_needs_no_key),
        cmocka_unit_test(masking_twice_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
