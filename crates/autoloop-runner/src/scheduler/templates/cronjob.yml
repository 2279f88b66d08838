# Set `image` to one that has git, autoloop, the agent and the project's tools, and a user other than root.
# The secret `autoloop` holds the agent's key, and GIT_TOKEN for an HTTPS remote.
# Delete this CronJob when the run has ended.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {name}
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: autoloop
              image: your-image-with-autoloop
              envFrom:
                - secretRef:
                    name: autoloop
              env:
                - name: RUN_REPOSITORY
                  value: {address}
                - name: RUN_BRANCH
                  value: {branch}
              command: ["sh", "-ec"]
              args:
                - |
                  work=`mktemp -d`
                  helper='!f() {{ echo username=autoloop; echo "password=$GIT_TOKEN"; }}; f'
                  git clone --config credential.helper="$helper" -- "$RUN_REPOSITORY" "$work"
                  cd "$work"
                  autoloop run --run "$RUN_BRANCH" --yes --no-resume || [ $? -eq 3 ]
