use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::domain::samples::seeded;

fn cells(bytes: impl AsRef<[u8]>, layout: Layout, column: &str) -> Result<Vec<String>, String> {
    let mut cells = Vec::new();
    let result = read(bytes.as_ref(), layout, column, |cell| cells.push(cell.to_owned()));
    result.map(|_| cells).map_err(|error| error.to_string())
}

#[test]
fn table_reads_the_same_however_it_was_saved() {
    let utf16 = "\u{feff}id\tname\r\n1\ta\r\n2\tb\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let utf16 = utf16.collect_vec();
    let files: [&[u8]; 14] = [
        b"id,name\n1,a\n2,b",
        b"\xef\xbb\xbfid,name\r\n1,a\r\n2,b\r\n",
        b"id,name\r1,a\r2,b\r",
        b"id;name\n1;Ren\xe9e\n2;\"a;b\"\n",
        b"id;price\n1;1,50\n2;2,75\n",
        b"sep=;\r\nid;name\r\n1;a\r\n2;b\r\n",
        b"id,name\n1,\"a\r\n\r\n3,c\"\n2, \"b, \"\"c\"\"\"\n",
        b"id,name\n1,5\" nail\n2,7\" nail\n",
        b"\n\nid,name\n\n1,a\n,\n  \n2,b\n\n\n",
        b"Our users\n\nid,name\n1,a\n2,b\n",
        b"Our users, by id;;\n;;\nid;name;town\n1;a;x\n2;b;y\n",
        b"id,name,\n1,a,\n2,b,\n",
        b"id\n1\n2\n",
        &utf16,
    ];
    for file in files {
        let read = cells(file, Layout::default(), "id");
        assert_eq!(read, Ok(vec!["1".into(), "2".into()]), "{}", file.escape_ascii());
    }
}

#[test]
fn count_that_is_in_doubt_is_refused_with_the_cause() {
    for (file, cause) in [
        ("id,name\n1,\"a\n2,b\n3,c\n", "quote in the row on line 2"),
        ("id,name\n1,\"a\n2,\"b\n3,c\n", "quote in the row on line 2"),
        ("id,name\r\n1,a\r\n2,b\r\n2 rows\r\n", "line 4 has 1 field"),
        ("id,name,age\n1,a,3\n2,b,4\nTotal,,7\n", "line 4 looks like a total"),
        ("Exported,today\nid,name,age\n1,a,3\n", "line 2 has 3 fields and line 1 has 2"),
        ("Users,\nid,name\n1,a\n", "line 1 may not be the header"),
        ("Exported,2024\n\nid,name\n1,a\n", "line 1 may not be the header"),
        ("Users\n\nname\na\n", "line 1 may not be the header"),
        ("1,a\n2,b\n", "line 1 may not be the header"),
        ("id,name\n1,a\nid,name\n2,b\n", "line 3 repeats the header"),
        ("PK\x03\x04\0\0", "not text"),
        ("\n", "no header"),
    ] {
        let read = cells(file, Layout::default(), "");
        assert!(read.as_ref().is_err_and(|why| why.contains(cause)), "{file:?}: {read:?}");
    }
}

#[test]
fn header_line_settles_a_doubt() {
    let at = |line| Layout { header_line: Some(line), delimiter: None };
    assert_eq!(cells("Users\n\nname\na\n", at(3), "name").unwrap(), ["a"]);
    assert_eq!(cells("1,a\n2,b\n", at(0), "2").unwrap(), ["a", "b"]);
}

#[test]
fn fuzzed_table_has_no_more_rows_than_lines() {
    let samples = [
        "Title,,\n\nid,name,\n1,\"a \"\"b\"\"\r\nc\",\n2, é,\nTotal,,\n",
        "\u{feff}sep=;\r\nid;price\r\n1;1,50\r\n2;\"2;75\"",
    ];
    crate::base::fuzz::bytes(&samples, |bytes| {
        let lines = bytes.split(|byte| b"\r\n".contains(byte)).count();
        for (header_line, column) in [(None, "id"), (Some(0), "2"), (Some(2), "")] {
            let rows = cells(bytes, Layout { header_line, delimiter: None }, column);
            assert!(rows.unwrap_or_default().len() <= lines);
        }
    });
}

#[test]
fn header_with_many_empty_cells_is_measured_once() {
    let file = format!("id{}\n{}", ",".repeat(200_000), "1\n".repeat(200_000));
    let layout = Layout { header_line: Some(1), delimiter: Some(b',') };
    assert_eq!(cells(file, layout, "id").unwrap().len(), 200_000);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_another_library_writes_is_read_back(
        rows in prop::collection::vec(["x[a,;\t|\"\n é]{0,6}y", "[b,;\"\n]{0,4}", "[c|\t]{0,3}"], 0..12),
        delimiter in select(DELIMITERS.to_vec()),
        has_title: bool,
    ) {
        let mut writer = ::csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        if has_title {
            writer.write_record(["Title", "", ""]).unwrap();
        }
        writer.write_record(["one", "two", "three"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let read = cells(writer.into_inner().unwrap(), Layout::default(), "one");
        prop_assert_eq!(read, Ok(rows.iter().map(|row| row[0].clone()).collect()));
    }
}
