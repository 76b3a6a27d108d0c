use crate::sandbox::tests::*;

on_each_backend! {
    async fn make_builds_each_side_and_notices_an_edit_after_the_setup(mut world) {
        if !world.needs("make") || !world.needs("cc") {
            return;
        }
        let files = &[
            ("Makefile", "show: app\n\t@./app\napp: app.c\n\t@cc -o app app.c\n"),
            ("app.c", "int puts(const char *); int main(void) { puts(\"SIDE\"); }"),
        ];
        write(&world.checkout, files);
        assert_eq!(world.shell("make"), "checkout");
        world.assert_each_side_runs_its_own(files, "make").await;

        world.options.setup_command = Some("make".to_owned());
        let prepared = world.prepared(files).await;
        assert!(prepared.describe().contains("Targets: show, app."), "{}", prepared.describe());
        assert_eq!(output(&prepared, "make -q app && ./app").await, "head");
        let edit = job("make", &[("app.c", &files[1].1.replace("SIDE", "edit"))]);
        assert_eq!(prepared.run(&edit).await.unwrap().output, "edit\n");
    }
}
