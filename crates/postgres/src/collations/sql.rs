//! What a database says of its collations. PostgreSQL records the version of each, and only warns when it changes.

use serde::Deserialize;
use trueup_api::postgres::Collation;

/// A database whose drop was cut short has the limit -2, and takes no connection.
pub const DATABASES: &str = "SELECT json_agg(datname ORDER BY datname) FROM pg_database \
                             WHERE datallowconn AND datconnlimit <> -2";

/// Recorded as a collation's version once indexes may have entries that another has sorted. It fits no library.
pub const MIXED: &str = "mixed";

/// What each index and each range of partitions is ordered by. 100 is the database's default, which also orders JSON
/// and rows. An expression names its collations only in its tree.
const USES: &str = r"uses AS (
    SELECT indexrelid AS relation, unnest(indcollation::oid[]
        || ARRAY(SELECT it[1]::oid FROM regexp_matches(concat(indexprs, indpred), 'coll(?:id|Oid) (\d+)', 'g') it)
        || ARRAY(SELECT 100::oid FROM pg_opclass JOIN pg_am ON pg_am.oid = opcmethod
                 WHERE pg_opclass.oid = ANY (indclass) AND amname = 'btree' AND opcname IN ('jsonb_ops', 'record_ops'))
        || ARRAY(SELECT rngcollation FROM pg_range JOIN pg_attribute ON atttypid IN (rngtypid, rngmultitypid)
                 WHERE attrelid = indrelid AND attnum = ANY (indkey) AND rngcollation <> 0)) AS oid
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE relkind = 'i' AND relpersistence <> 't'
    UNION SELECT partrelid, unnest(partcollation::oid[]) FROM pg_partitioned_table WHERE partstrat = 'r')";

/// Several columns have been renamed between versions.
const NAMED: &str = "SELECT oid, collprovider AS provider, collversion AS recorded, \
    coalesce(to_jsonb(it)->>'colllocale', to_jsonb(it)->>'colliculocale', collcollate) AS locale, \
    oid::regcollation::text AS name FROM pg_collation it";
const DEFAULT: &str = "SELECT 100::oid, datlocprovider, datcollversion, \
    coalesce(to_jsonb(it)->>'datlocale', to_jsonb(it)->>'daticulocale', datcollate), NULL, \
    pg_database_collation_actual_version(oid) FROM pg_database it WHERE datname = current_database()";
/// PostgreSQL 14 records no version for a database, but has one for the collation that initdb made of the same locale.
const DEFAULT_OF_14: &str = "SELECT 100::oid, collprovider, collversion, datcollate, it.oid::regcollation::text, \
    pg_collation_actual_version(it.oid) FROM pg_database, pg_collation it WHERE datname = current_database() \
    AND collprovider = 'c' AND lower(replace(collcollate, '-', '')) = lower(replace(datcollate, '-', '')) LIMIT 1";

/// The answer to [`Catalog::survey`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    pub used: Vec<Used>,
    /// Whether any collation, used or not, has another version than the recorded one.
    pub has_changed: bool,
}

#[derive(Deserialize)]
pub struct Used {
    #[serde(flatten)]
    pub recorded: Collation,
    /// The version in this member's image.
    pub actual: Option<String>,
    /// As SQL writes it. The database's default has none.
    pub name: Option<String>,
}

/// The statements for one major version. Each is about the database that it runs in.
pub struct Catalog(pub u32);

impl Catalog {
    /// Of the hundreds that nothing uses, one of each version stands for the rest. The locale C never changes.
    fn collations(&self) -> String {
        let default = if self.0 < 15 { DEFAULT_OF_14 } else { DEFAULT };
        format!(
            "WITH {USES}, named AS ({NAMED} WHERE collprovider IN ('c', 'i')), \
             asked AS (SELECT * FROM named WHERE oid IN (SELECT oid FROM uses) \
                 UNION (SELECT DISTINCT ON (provider, recorded) * FROM named)), \
             known AS (SELECT *, pg_collation_actual_version(oid) AS actual FROM asked UNION ALL ({default})), \
             collations AS (SELECT *, recorded IS DISTINCT FROM actual AS has_changed FROM known \
                 WHERE provider = 'i' OR provider = 'c' AND locale !~* '^(C|POSIX)([.]|$)')"
        )
    }

    pub fn survey(&self) -> String {
        format!(
            "{} SELECT json_build_object('hasChanged', EXISTS (SELECT FROM collations WHERE has_changed), \
               'used', ARRAY(SELECT json_build_object('locale', locale, 'version', recorded, 'actual', actual, \
                     'name', name, 'provider', CASE provider WHEN 'i' THEN 'icu' ELSE 'libc' END) \
                   FROM collations WHERE oid IN (SELECT oid FROM uses) ORDER BY oid))",
            self.collations()
        )
    }

    /// Asks for what a changed collation orders, as `collations.py` takes it.
    pub fn affected(&self) -> String {
        format!(
            "{} SELECT coalesce(json_agg(json_build_object('name', pg_class.oid::regclass, \
                 'isTable', relkind = 'p', 'excludes', indisexclusion, \
                 'isLeftOver', NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$') ORDER BY pg_class.oid), '[]') \
             FROM pg_class LEFT JOIN pg_index ON indexrelid = pg_class.oid \
             WHERE pg_class.oid IN (SELECT relation FROM uses JOIN collations USING (oid) WHERE has_changed)",
            self.collations()
        )
    }

    /// Records the present versions. REFRESH VERSION does the same, but not to or from musl, which has none.
    pub fn refresh(&self) -> String {
        self.record(|actual| actual.into())
    }

    pub fn mark_as_mixed(&self) -> String {
        self.record(|_| format!("'{MIXED}'"))
    }

    fn record(&self, version: impl Fn(&str) -> String) -> String {
        let update = |table: &str, column: &str, actual: &str, only: &str| {
            format!(
                "UPDATE {table} SET {column} = {} WHERE {only} AND {column} IS DISTINCT FROM {actual};",
                version(actual)
            )
        };
        let named =
            update("pg_collation", "collversion", "pg_collation_actual_version(oid)", "collprovider IN ('c', 'i')");
        let (actual, this) = ("pg_database_collation_actual_version(oid)", "datname = current_database()");
        if self.0 < 15 { named } else { named + &update("pg_database", "datcollversion", actual, this) }
    }
}
