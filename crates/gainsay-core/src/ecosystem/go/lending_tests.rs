use crate::sandbox::tests::*;

on_each_backend! {
    #[ignore = "slow"]
    async fn go_builds_each_side_from_the_users_modules_and_caches_no_result(mut world) {
        if !world.needs("go") || !world.needs("python3") {
            return;
        }
        let module = "example.com/helper@v1.0.0";
        let manifest = "module example.com/helper\n";
        let proxy = world.root.join("proxy");
        write(&proxy, &[("example.com/helper/@v/v1.0.0.mod", manifest)]);
        write(&proxy.join(module), &[("go.mod", manifest), ("helper.go", "package helper")]);
        let mut files = vec![
            ("go.mod", "module app\ngo 1.19\nrequire example.com/helper v1.0.0"),
            ("main.go", "package main\nimport _ \"example.com/helper\"\nfunc main() { println(\"SIDE\") }"),
        ];
        write(&world.checkout, &files);
        let sums = world.shell(&format!(
            "(cd {0}; python3 -c 'import sys, zipfile as z
with z.ZipFile(sys.argv[1], \"w\") as f: [f.write(name) for name in sys.argv[2:]]' example.com/helper/@v/v1.0.0.zip {module}/*)
             GOPROXY=file://{0} GOSUMDB=off GOFLAGS=-modcacherw go mod tidy; cat go.sum",
            proxy.display()
        )) + "\n";
        assert_eq!(world.shell("go run . 2>&1"), "checkout");
        files.push(("go.sum", &sums));
        world.assert_each_side_runs_its_own(&files, "go run .").await;

        let prepared = world.prepared(&files).await;
        assert_eq!(output(&prepared, "go env GOFLAGS | grep -c count=1").await, "1");
        assert_fails(&prepared, "touch $(go env GOMODCACHE)/new").await;
    }
}
